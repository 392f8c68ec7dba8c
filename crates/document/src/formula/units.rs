//! How a unit looks: `Ohm*m^2` is Ω⋅m².

use super::{Form, MINUS, Role};

pub fn unit(text: &str) -> Form {
    let mut row: Vec<Form> = Vec::new();
    for part in text.split_inclusive(['*', '/', '(', ')']) {
        let factor = part.trim_end_matches(['*', '/', '(', ')']);
        let (name, power) = factor.split_once('^').filter(|(_, it)| it.parse::<f64>().is_ok()).unwrap_or((factor, ""));
        let base = match name {
            "Ohm" => Form::Letter('Ω', 0),
            _ => Form::upright(name),
        };
        let size = Form::Number(power.trim_start_matches('-').to_owned());
        match power {
            "" if name.is_empty() => {}
            "" => row.push(base),
            _ => row.push(base.raised(if power.starts_with('-') { Form::Row(vec![MINUS, size]) } else { size })),
        }
        let signs = [("*", "⋅"), ("/", "/"), ("(", "("), (")", ")")];
        row.extend(signs.iter().find(|it| part.ends_with(it.0)).map(|it| Form::Sign(it.1, Role::Tight)));
    }
    Form::Row(row)
}
