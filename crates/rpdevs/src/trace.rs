//! Puts the messages into words, for those who want to follow them.

use halfarrow_devs::Sent;
use halfarrow_logic::short;
use halfarrow_model::Flat;
use rustc_hash::FxHashSet;

use crate::equivalent::{Equivalent, Letter, Message};
use crate::network::{End, Label, Plan};
use crate::series::Series;

pub struct Tracer {
    peers: Vec<Vec<End>>,
    tails: FxHashSet<End>,
}

impl Tracer {
    pub fn new(peers: Vec<Vec<End>>, plan: &Plan) -> Self {
        Self { peers, tails: plan.links.iter().map(|&[_, tail]| tail).collect() }
    }

    /// `None` for an atomic that has nothing to say yet.
    pub fn line(&self, flat: &Flat, plan: &Plan, time: f64, sent: Sent<Message>) -> Option<String> {
        let sender = plan.labels[sent.atomic].path(flat);
        let peer = self.peers[sent.atomic].get(sent.port);
        let said = match sent.message {
            None => "withdraws its message".to_owned(),
            Some(Message::Unknown) if time == 0.0 => return None,
            Some(Message::Unknown) => "unknown".to_owned(),
            Some(Message::Signal(series)) => format!("signal {}", polynomial(series, time)),
            Some(Message::Bond(equivalent)) => {
                let own = End::new(sent.atomic, sent.port);
                describe(equivalent, time, self.tails.contains(&own))
            }
        };
        let route = match (peer, plan.labels[sent.atomic]) {
            (Some(peer), _) => format!("{sender} -> {}", plan.labels[peer.atomic as usize].path(flat)),
            (None, Label::Sensor(_)) => format!("sensor of {sender}"),
            (None, _) => sender,
        };
        Some(format!("  round {}: {route}: {said}", sent.round))
    }
}

/// Flows are given along the half arrow.
fn describe(equivalent: &Equivalent, time: f64, is_tail: bool) -> String {
    let Equivalent { gives, value, slope } = *equivalent;
    let (letter, opposition) = if gives == Letter::Effort { ("effort", "resistance") } else { ("flow", "conductance") };
    let shown = polynomial(&if gives == Letter::Flow && is_tail { -value } else { value }, time);
    match (equivalent.is_imposed(), value.is_zero()) {
        (true, _) => format!("{letter} {shown}"),
        (false, true) => format!("{opposition} {}", polynomial(&slope, time)),
        (false, false) => format!("equivalent {letter} {shown} with {opposition} {}", polynomial(&slope, time)),
    }
}

/// In the time `dt` since the instant.
fn polynomial(series: &Series, time: f64) -> String {
    let terms = series.terms_at(time);
    let mut text = short(terms[0] + 0.0);
    for (power, term) in terms.into_iter().enumerate().skip(1).filter(|&(_, term)| term != 0.0) {
        let exponent = if power > 1 { format!("^{power}") } else { String::new() };
        text += &format!(" {} {} dt{exponent}", if term < 0.0 { '-' } else { '+' }, short(term.abs()));
    }
    text
}
