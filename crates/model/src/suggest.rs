//! Finds the name that the user probably meant.

/// The candidate nearest to `wrong`, if it is near enough to be a slip. Case counts least.
pub(crate) fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_COMPARED: usize = 100;
    let (lower, length) = (wrong.to_lowercase(), wrong.chars().count());
    let allowed = if length < 2 { 0 } else { (length / 3).clamp(1, 3) };
    let comparable = |candidate: &&str| {
        length <= LONGEST_COMPARED && *candidate != wrong && candidate.chars().count().abs_diff(length) <= allowed
    };
    let distances = candidates.into_iter().filter(comparable).map(|candidate| {
        (strsim::osa_distance(&lower, &candidate.to_lowercase()), strsim::osa_distance(wrong, candidate), candidate)
    });
    distances.filter(|&(distance, ..)| distance <= allowed).min().map(|(.., candidate)| candidate)
}

pub(crate) fn did_you_mean<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(wrong, candidates).map(|name| format!("did you mean `{name}`?"))
}

/// A near name, or else the first few choices after `introduction`.
pub fn near_or_listed(wrong: &str, choices: &[&str], introduction: &str) -> String {
    did_you_mean(wrong, choices.iter().copied()).unwrap_or_else(|| format!("{introduction} {}", listed(choices)))
}

/// `a`, `b` and `c`, cut short if there are many.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    const MOST_LISTED: usize = 12;
    let mut quoted: Vec<_> = names.iter().take(MOST_LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
    if names.len() > MOST_LISTED {
        quoted.push(format!("{} more", names.len() - MOST_LISTED));
    }
    match quoted.pop() {
        None => "none".to_owned(),
        Some(last) if quoted.is_empty() => last,
        Some(last) => format!("{} and {last}", quoted.join(", ")),
    }
}
