//! From a formula's meaning to its look.

use super::{DOT, Form, MINUS, Notation, Role, SLASH};
use crate::Math;
use crate::font::Face;
use crate::source::Binding;

impl Notation {
    /// With stacked fractions and cases.
    pub fn displayed(&self, math: &Math) -> Form {
        Printer { notation: self, is_tall: true }.form(math)
    }

    /// Low enough for a line of text.
    pub fn in_line(&self, math: &Math) -> Form {
        Printer { notation: self, is_tall: false }.form(math)
    }
}

struct Printer<'a> {
    notation: &'a Notation,
    is_tall: bool,
}

impl Printer<'_> {
    fn form(&self, math: &Math) -> Form {
        match math {
            Math::Number(text) => number(text),
            Math::Name(name) => self.notation.name(name),
            Math::Negative(_) => self.sum(std::slice::from_ref(math)),
            Math::Sum(terms) => self.sum(terms),
            Math::Product(factors) => self.product(factors),
            Math::Quotient(parts) => match &parts[0] {
                Math::Negative(_) => self.sum(std::slice::from_ref(math)),
                numerator => self.quotient(numerator, &parts[1]),
            },
            Math::Power(parts) => self.operand(&parts[0], Binding::Atom).raised(self.notation.in_line(&parts[1])),
            Math::Call(name, arguments) => self.call(name, arguments),
            Math::Infix(operator, parts) => self.infix(operator, parts, math.binding()),
            Math::Not(inner) => Form::Row(vec![Form::Sign("not", Role::Opener), self.operand(inner, Binding::Atom)]),
            Math::If(parts) => self.choice(parts),
            Math::Matrix(rows) => {
                Form::Matrix(rows.iter().map(|row| row.iter().map(|entry| self.form(entry)).collect()).collect())
            }
            Math::Transposed(inner) => self.operand(inner, Binding::Atom).raised(Form::upright("T")),
        }
    }

    /// In brackets unless it binds at least this tightly.
    fn operand(&self, math: &Math, least: Binding) -> Form {
        let form = self.form(math);
        let binding = match (math, &form) {
            (Math::Quotient(parts), _) if matches!(parts[0], Math::Negative(_)) => Binding::Negative,
            (Math::Number(_), Form::Row(_)) => Binding::Product,
            (Math::Number(_), Form::Scripts { .. }) | (Math::Call(..), Form::Fraction(_)) => Binding::Power,
            _ => math.binding(),
        };
        if binding < least { form.bracketed() } else { form }
    }

    fn sum(&self, terms: &[Math]) -> Form {
        let mut row = Vec::new();
        for term in terms {
            let subtracted = match term {
                Math::Negative(inner) => Some(self.operand(inner, Binding::Product)),
                Math::Quotient(parts) => match &parts[0] {
                    Math::Negative(numerator) => Some(self.quotient(numerator, &parts[1])),
                    _ => None,
                },
                _ => None,
            };
            match (subtracted, row.is_empty()) {
                (Some(form), true) => row.extend([MINUS, form]),
                (Some(form), false) => row.extend([Form::Sign("−", Role::Binary), form]),
                (None, true) => row.push(self.operand(term, Binding::Sum)),
                (None, false) => row.extend([Form::Sign("+", Role::Binary), self.operand(term, Binding::Product)]),
            }
        }
        Form::Row(row)
    }

    fn product(&self, factors: &[Math]) -> Form {
        let mut row: Vec<Form> = Vec::new();
        for factor in factors {
            let is_slashed = !self.is_tall && matches!(factor, Math::Quotient(_));
            let form = self.operand(factor, if is_slashed { Binding::Power } else { Binding::Product });
            if let Some(last) = row.last() {
                row.push(times(edge(last, <[Form]>::last), edge(&form, <[Form]>::first)));
            }
            row.push(form);
        }
        Form::Row(row)
    }

    fn quotient(&self, numerator: &Math, denominator: &Math) -> Form {
        if self.is_tall {
            return Form::Fraction(Box::new([self.form(numerator), self.form(denominator)]));
        }
        Form::Row(vec![self.operand(numerator, Binding::Product), SLASH, self.operand(denominator, Binding::Power)])
    }

    fn call(&self, name: &str, arguments: &[Math]) -> Form {
        let head = match (name, arguments) {
            ("der", [inner]) => return self.rate(inner),
            ("sqrt", [inner]) => return Form::Root(Box::new(self.form(inner))),
            ("abs", [inner]) => return Form::Fenced('|', Box::new(self.form(inner)), '|'),
            _ => Some(self.notation.name(name)).filter(|form| matches!(edge(form, <[Form]>::first), Form::Letter(..))),
        };
        let arguments = Form::list(arguments.iter().map(|argument| self.form(argument)));
        Form::Row(vec![head.unwrap_or_else(|| Form::upright(name)), arguments.bracketed()])
    }

    /// A dot over a letter. Over anything longer it would be missed.
    fn rate(&self, inner: &Math) -> Form {
        let mut form = self.operand(inner, Binding::Atom);
        let base = match &mut form {
            Form::Scripts { base, .. } => base,
            form => form,
        };
        if let Form::Letter(_, dots @ 0..2) = base {
            *dots += 1;
            return form;
        }
        let [change, of_time] = [vec![Form::Thin, form], vec![Form::Letter('t', 0)]]
            .map(|rest| Form::Row([vec![Form::upright("d")], rest].concat()));
        if self.is_tall {
            Form::Fraction(Box::new([change, of_time]))
        } else {
            Form::Row(vec![change, SLASH, of_time]).bracketed()
        }
    }

    fn infix(&self, operator: &'static str, parts: &[Math; 2], binding: Binding) -> Form {
        let sign = match operator {
            "and" | "or" => Form::Sign(operator, Role::Keyword),
            "<=" => Form::Sign("≤", Role::Relation),
            ">=" => Form::Sign("≥", Role::Relation),
            "!=" => Form::Sign("≠", Role::Relation),
            "==" => Form::Sign("=", Role::Relation),
            _ => Form::Sign(operator, Role::Relation),
        };
        let least = if binding == Binding::Comparison { Binding::Sum } else { binding };
        Form::Row(vec![self.operand(&parts[0], least), sign, self.operand(&parts[1], least)])
    }

    fn choice(&self, mut parts: &[Math; 3]) -> Form {
        let opener = Form::Sign("if", Role::Opener);
        if !self.is_tall {
            let [condition, yes] = [0, 1].map(|k| self.operand(&parts[k], Binding::Or));
            let [then, otherwise] = ["then", "else"].map(|word| Form::Sign(word, Role::Keyword));
            return Form::Row(vec![opener, condition, then, yes, otherwise, self.form(&parts[2])]);
        }
        let mut cases = Vec::new();
        loop {
            let lead = if cases.is_empty() { opener.clone() } else { Form::Sign("else if", Role::Opener) };
            let condition = Form::Row(vec![lead, self.operand(&parts[0], Binding::Or)]);
            cases.push([self.operand(&parts[1], Binding::Or), condition]);
            match &parts[2] {
                Math::If(next) => parts = next,
                last => {
                    cases.push([self.form(last), Form::upright("otherwise")]);
                    return Form::Cases(cases);
                }
            }
        }
    }
}

fn number(text: &str) -> Form {
    let split = text.split_once(['e', 'E']).and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
    let Some((digits, power)) = split else { return Form::Number(text.to_owned()) };
    let size = Form::Number(power.unsigned_abs().to_string());
    let scale = Form::Number("10".into()).raised(if power < 0 { Form::Row(vec![MINUS, size]) } else { size });
    if digits == "1" {
        scale
    } else {
        Form::Row(vec![Form::Number(digits.into()), Form::Sign("×", Role::Binary), scale])
    }
}

/// What stands at one end of a form.
fn edge<'a>(form: &'a Form, end: fn(&'a [Form]) -> Option<&'a Form>) -> &'a Form {
    match form {
        Form::Row(parts) => end(parts).map_or(form, |part| edge(part, end)),
        Form::Scripts { base, .. } => edge(base, end),
        _ => form,
    }
}

/// A space is enough between letters, but not beside a word or before a number.
fn times(left: &Form, right: &Form) -> Form {
    let is_word = |form: &Form| matches!(form, Form::Word(face, _) if *face != Face::Roman);
    match (left, right) {
        (_, Form::Number(_)) | (Form::Number(_), Form::Fraction(_)) => DOT,
        (Form::Number(_), _) => Form::Times,
        _ if is_word(left) || is_word(right) => DOT,
        _ => Form::Times,
    }
}
