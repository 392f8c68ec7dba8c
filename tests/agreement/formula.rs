//! Evaluates the formulas in JSON, with no code of the product's.

use std::collections::HashMap;

use serde_json::Value;

pub type Matrix = Vec<Vec<f64>>;

#[derive(Clone, Default)]
pub struct Names(pub HashMap<String, f64>);

struct Parser<'a> {
    rest: &'a str,
    names: &'a Names,
}

/// The loosest first. Each is tried before any that it begins with.
const OPERATORS: [&[&str]; 5] = [&["or "], &["and "], &["<=", ">=", "==", "<", ">"], &["+", "-"], &["*", "/"]];

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, token: &str) -> f64 {
        let value = self.binary(0);
        assert!(self.eat(token), "`{token}` is missing before `{}`", self.rest);
        value
    }

    fn binary(&mut self, level: usize) -> f64 {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut a = self.binary(level + 1);
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            let b = self.binary(level + 1);
            a = match operator {
                "+" => a + b,
                "-" => a - b,
                "*" => a * b,
                "/" => a / b,
                "or " => a.max(b),
                "and " => a.min(b),
                _ => f64::from(
                    a < b && operator.contains('<')
                        || a > b && operator.contains('>')
                        || a == b && operator.contains('='),
                ),
            };
        }
        a
    }

    fn unary(&mut self) -> f64 {
        if self.eat("-") {
            return -self.unary();
        }
        if self.eat("not ") {
            return 1.0 - self.binary(2);
        }
        if self.eat("if ") {
            let (condition, yes, no) = (self.until("then "), self.until("else "), self.binary(0));
            return if condition != 0.0 { yes } else { no };
        }
        let base = if self.eat("(") { self.until(")") } else { self.atom() };
        if self.eat("^") { base.powf(self.unary()) } else { base }
    }

    fn atom(&mut self) -> f64 {
        let text = self.rest.trim_start();
        let is_number = text.starts_with(|first: char| first.is_ascii_digit());
        let is_inside = |&(k, letter): &(usize, char)| {
            letter.is_alphanumeric()
                || "_.[]".contains(letter)
                || is_number && letter == '-' && text[..k].ends_with('e')
        };
        let mut length = text.char_indices().take_while(is_inside).count();
        if &text[..length] == "der" {
            let first = text.find(')').unwrap();
            length = first + text[..first].matches('(').count();
        }
        let word;
        (word, self.rest) = text.split_at(length);
        if is_number {
            return word.parse().unwrap();
        }
        if !self.eat("(") {
            return *self.names.0.get(word).unwrap_or_else(|| panic!("`{word}` has no value"));
        }
        match word {
            "min" => self.until(",").min(self.until(")")),
            "max" => self.until(",").max(self.until(")")),
            "abs" => self.until(")").abs(),
            "sign" => self.until(")").signum(),
            "sqrt" => self.until(")").sqrt(),
            "exp" => self.until(")").exp(),
            "log" => self.until(")").ln(),
            "sin" => self.until(")").sin(),
            "cos" => self.until(")").cos(),
            "tanh" => self.until(")").tanh(),
            "cosh" => self.until(")").cosh(),
            _ => panic!("there is no function `{word}`"),
        }
    }
}

pub fn strings(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry.as_str().unwrap()).collect()
}

impl Names {
    pub fn with(mut self, name: &str, value: f64) -> Self {
        self.0.insert(name.to_owned(), value);
        self
    }

    /// With the terms that a result names.
    pub fn with_shared(&self, result: &Value) -> Self {
        let pairs = result["let"].as_array().into_iter().flatten();
        pairs.fold(self.clone(), |names, pair| {
            let value = names.value(&pair[1]);
            names.with(pair[0].as_str().unwrap(), value)
        })
    }

    pub fn value(&self, entry: &Value) -> f64 {
        let Some(text) = entry.as_str() else { return entry.as_f64().unwrap() };
        let mut parser = Parser { rest: text, names: self };
        let value = parser.binary(0);
        assert!(parser.rest.is_empty(), "`{}` is left of `{text}`", parser.rest);
        value
    }

    pub fn list(&self, list: &Value) -> Vec<f64> {
        list.as_array().unwrap().iter().map(|entry| self.value(entry)).collect()
    }

    pub fn matrix(&self, rows: &Value) -> Matrix {
        rows.as_array().unwrap().iter().map(|row| self.list(row)).collect()
    }
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn times(matrix: &Matrix, vector: &[f64]) -> Vec<f64> {
    matrix.iter().map(|row| dot(row, vector)).collect()
}

/// By Gauss and Jordan.
pub fn solve(mut rows: Matrix, right: &[f64]) -> Vec<f64> {
    assert!(rows.iter().all(|row| row.len() == rows.len()), "the matrix is not square");
    rows.iter_mut().zip(right).for_each(|(row, &entry)| row.push(entry));
    for k in 0..rows.len() {
        let best = (k..rows.len()).max_by(|&a, &b| rows[a][k].abs().total_cmp(&rows[b][k].abs())).unwrap();
        rows.swap(k, best);
        let pivot = rows[k].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|&(i, _)| i != k) {
            let multiple = row[k] / pivot[k];
            row.iter_mut().zip(&pivot).for_each(|(entry, its)| *entry -= multiple * its);
        }
    }
    rows.iter().enumerate().map(|(k, row)| row[rows.len()] / row[k]).collect()
}
