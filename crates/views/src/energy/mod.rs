//! The balance of energy in a run, and the elements by their activity.
//!
//! Power bonds and pseudo bonds of heat have a balance each, since a resistor's loss may be a source of heat.

mod ledger;

use halfarrow_document::{Align, Block, Inline, Math};
use halfarrow_model::Cargo;
use halfarrow_simulate::{Method, Settings};
use serde_json::{Value, json};

use crate::listing::{code, number, ranked, shortened, text};
use crate::{Format, Refusal, Request, Sheet, Subject};
use ledger::{Entry, Ledger, Part};

/// The elements that together have less than this share of the activity are named as the ones to leave out.
const NEGLIGIBLE: f64 = 0.01;
/// Elements whose activities differ by less than this share are alike, so none of them is named without the others.
const ALIKE: f64 = 1e-4;
/// In a document.
const MOST_BARS: usize = 12;
/// Sums that cancel, such as that of the heat which only passes through resistors, leave up to this share of it.
const ROUNDING: f64 = 1e-13;

struct Balance<'a> {
    cargo: Cargo,
    supplied: f64,
    stored: f64,
    dissipated: f64,
    exchanged: f64,
    lost_in_jumps: f64,
    /// Sources, and switches that have lost anything.
    others: Vec<&'a Entry>,
    /// The most active first.
    ranking: Vec<&'a Entry>,
    activity: f64,
}

pub fn energy(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    // A quantum is chosen for the storages, and says nothing about their energies.
    let is_quantised = matches!(subject.settings.method, Method::Quantised(_) | Method::Rpdevs);
    let method = if is_quantised { Method::Auto } else { subject.settings.method };
    let ledger = Ledger::keep(subject.fresh_flat(), &Settings { method, quantum: None, ..subject.settings.clone() })?;
    let balances = [Cargo::Power, Cargo::Heat].map(|cargo| Balance::new(&ledger, cargo));
    let mut sheet = Sheet { json: balances[0].json(), remarks: ledger.remarks.clone(), ..Sheet::default() };
    sheet.json["time"] = json!(ledger.time);
    sheet.json["heat"] = if balances[1].is_empty() { Value::Null } else { balances[1].json() };

    let balances: Vec<&Balance> = balances.iter().filter(|balance| !balance.is_empty()).collect();
    for balance in &balances {
        if balances.len() > 1 {
            sheet.blocks.push(Block::Heading(2, balance.name().to_owned()));
        }
        sheet.blocks.extend(balance.blocks(ledger.time, request));
    }
    if let Some(balance) = balances.iter().rev().max_by_key(|balance| (balance.activity > 0.0, balance.ranking.len())) {
        let shares = balance.ranking.iter().map(|&entry| (entry.path.as_str(), balance.share(entry).unwrap_or(0.0)));
        let name = if balance.cargo == Cargo::Heat { "activity in heat" } else { "activity" };
        let shares: Vec<_> = shares.collect();
        match request.format {
            Format::Svg | Format::Png => sheet.svg = Some(halfarrow_render::bar_chart(&subject.title, name, &shares)),
            Format::Html | Format::Pdf if balance.ranking.len() > 1 && balance.activity > 0.0 => {
                let shown = &shares[..shares.len().min(MOST_BARS)];
                let caption = match shown.len() < shares.len() {
                    true => format!("The {} largest of {} shares of the {name}", shown.len(), shares.len()),
                    false => format!("Each element's share of the {name}"),
                };
                let svg = halfarrow_render::bar_chart("", name, shown);
                sheet.blocks.push(Block::Figure { svg, caption, text: String::new() });
            }
            _ => {}
        }
    }
    let entries: Vec<(&Balance, &Entry)> =
        balances.iter().flat_map(|&balance| balance.entries().map(move |entry| (balance, entry))).collect();
    sheet.labels = Some(("element".into(), entries.iter().map(|(_, entry)| entry.path.clone()).collect()));
    let column = |name: &str, value: fn(&Balance, &Entry) -> f64| {
        (name.to_owned(), entries.iter().map(|(balance, entry)| value(balance, entry)).collect())
    };
    sheet.columns = vec![
        column("energy", |_, entry| entry.energy),
        column("activity", |_, entry| entry.activity),
        column("share", |balance, entry| balance.share(entry).unwrap_or(f64::NAN)),
        column("is_heat", |balance, _| f64::from(balance.cargo == Cargo::Heat)),
    ];
    Ok(sheet)
}

impl<'a> Balance<'a> {
    fn new(ledger: &'a Ledger, cargo: Cargo) -> Self {
        let entries = || ledger.entries.iter().filter(move |entry| entry.cargo == cargo);
        let of = |parts: &'static [Part]| entries().filter(move |entry| parts.contains(&entry.part));
        let sum = |parts| of(parts).map(|entry| entry.energy).sum::<f64>() + 0.0;
        let mut ranking: Vec<&Entry> = of(&[Part::Storage, Part::Resistor, Part::Exchange]).collect();
        ranking.sort_by(|a, b| b.activity.total_cmp(&a.activity));
        let mut others: Vec<&Entry> = of(&[Part::Source]).collect();
        others.sort_by(|a, b| b.activity.total_cmp(&a.activity));
        let rounding = ROUNDING * entries().map(|entry| entry.activity).sum::<f64>();
        let unless_rounding = |energy: f64| if energy.abs() > rounding { energy } else { 0.0 };
        others.extend(of(&[Part::Switch]).filter(|entry| entry.energy > rounding));
        Self {
            cargo,
            supplied: entries().map(|entry| entry.modulation).sum::<f64>() - sum(&[Part::Source]) + 0.0,
            stored: sum(&[Part::Storage]),
            dissipated: unless_rounding(sum(&[Part::Resistor, Part::Passage])),
            exchanged: sum(&[Part::Exchange]),
            lost_in_jumps: unless_rounding(ledger.lost[usize::from(cargo == Cargo::Heat)]),
            activity: ranking.iter().map(|entry| entry.activity).sum(),
            others,
            ranking,
        }
    }

    fn is_empty(&self) -> bool {
        self.entries().next().is_none()
    }

    fn name(&self) -> &'static str {
        if self.cargo == Cargo::Heat { "Heat" } else { "Power bonds" }
    }

    fn entries(&self) -> impl Iterator<Item = &'a Entry> {
        self.ranking.iter().chain(&self.others).copied()
    }

    fn residual(&self) -> f64 {
        self.supplied - self.stored - self.dissipated - self.exchanged - self.lost_in_jumps
    }

    fn share(&self, entry: &Entry) -> Option<f64> {
        let is_ranked = !matches!(entry.part, Part::Source | Part::Switch);
        is_ranked.then(|| if self.activity > 0.0 { entry.activity / self.activity } else { 0.0 })
    }

    fn json(&self) -> Value {
        let element = |entry: &Entry| {
            json!({
                "path": entry.path,
                "type": entry.kind,
                "energy": entry.energy,
                "activity": entry.activity,
                "share": self.share(entry),
            })
        };
        json!({
            "supplied": self.supplied,
            "stored": self.stored,
            "dissipated": self.dissipated,
            "lost_in_jumps": self.lost_in_jumps,
            "exchanged": self.exchanged,
            "residual": self.residual(),
            "elements": Value::from_iter(self.entries().map(element)),
        })
    }

    fn blocks(&self, time: f64, request: &Request) -> Vec<Block> {
        let is_heat = self.cargo == Cargo::Heat;
        let modulation: f64 = self.entries().map(|entry| entry.modulation).sum();
        let has = |part| self.ranking.iter().any(|entry| entry.part == part);
        let lines = [
            ("supplied", self.supplied, true),
            ("of that, by modulating storages", modulation, modulation != 0.0),
            ("stored", self.stored, true),
            (if is_heat { "lost through resistors" } else { "dissipated" }, self.dissipated, true),
            ("lost in jumps", self.lost_in_jumps, !is_heat || self.lost_in_jumps != 0.0),
            ("passed to equations and other bonds", self.exchanged, has(Part::Exchange)),
        ];
        let mut rows: Vec<_> =
            lines.iter().filter(|line| line.2).map(|line| vec![text(line.0), number(line.1)]).collect();
        rows.push(vec![text("residual"), Inline::Math(Math::rounded(self.residual(), 2))]);
        let heading = format!("{} from 0 to {} s", if is_heat { "Heat" } else { "Energy" }, Math::rounded(time, 6));
        let mut blocks = shortened(&[(&heading, Align::Left), ("J", Align::Right)], rows.into_iter(), request);

        let named = |entry: &Entry| [code(&entry.path), code(entry.kind)];
        for (part, sign, heading) in [(Part::Source, -1.0, "Supplied (J)"), (Part::Switch, 1.0, "Lost in jumps (J)")] {
            let rows = self.others.iter().filter(|entry| entry.part == part);
            let rows: Vec<_> =
                rows.map(|entry| [&named(entry)[..], &[number(sign * entry.energy + 0.0)]].concat()).collect();
            let name = if part == Part::Source { "Source" } else { "Switch" };
            if rows.len() > usize::from(part == Part::Source) {
                let columns = [(name, Align::Left), ("Type", Align::Left), (heading, Align::Right)];
                blocks.extend(ranked(&columns, rows, request));
            }
        }
        if self.activity == 0.0 {
            blocks.push(Block::prose("No power flows in this run, so there is nothing to rank."));
            return blocks;
        }
        let (mut total, mut needed) = (0.0, 0);
        let percent = |share: f64| text(format!("{:.2} %", 100.0 * share));
        let rows = self.ranking.iter().map(|entry| {
            needed += usize::from(total < 1.0 - NEGLIGIBLE);
            total += entry.activity / self.activity;
            let values =
                [number(entry.energy), number(entry.activity), percent(entry.activity / self.activity), percent(total)];
            [&named(entry)[..], &values].concat()
        });
        let rows: Vec<_> = rows.collect();
        let least = (1.0 - ALIKE) * self.ranking[needed - 1].activity;
        let needed = self.ranking.partition_point(|entry| entry.activity >= least);
        let mut columns = vec![("Element", Align::Left), ("Type", Align::Left)];
        columns.extend(["Taken in (J)", "Activity (J)", "Share", "Cumulative"].map(|name| (name, Align::Right)));
        blocks.extend(ranked(&columns, rows, request));
        let idle = halfarrow_equations::quoted_list(self.ranking[needed..].iter().map(|entry| entry.path.clone()));
        blocks.push(Block::prose(match self.ranking.len() - needed {
            0 => "Activity is the integral of absolute power. Each element has a part in this run.".to_owned(),
            count => format!(
                "Activity is the integral of absolute power. With less than {} % of it{}, {idle} may be the first to leave \
                 out, for runs like this one.",
                100.0 * NEGLIGIBLE,
                if count > 1 { " between them" } else { "" },
            ),
        }));
        blocks
    }
}
