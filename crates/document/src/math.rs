//! A formula, by its meaning. Each form of output adds the brackets that it needs.

/// It displays in the model language.
#[derive(Clone, Debug, PartialEq)]
pub enum Math {
    /// Without a sign, as the model language writes it: `2`, `1.5e-3`.
    Number(String),
    /// A path, such as `s[3].cap.q`.
    Name(String),
    Negative(Box<Math>),
    /// A term that is [`Negative`](Self::Negative) is subtracted.
    Sum(Vec<Math>),
    Product(Vec<Math>),
    Quotient(Box<[Math; 2]>),
    Power(Box<[Math; 2]>),
    /// A function, such as `der`, `sqrt` or `G`.
    Call(String, Vec<Math>),
    /// A comparison, `and` or `or`, as the model language spells it.
    Infix(&'static str, Box<[Math; 2]>),
    Not(Box<Math>),
    /// The condition, then the values for true and for false.
    If(Box<[Math; 3]>),
    /// By rows.
    Matrix(Vec<Vec<Math>>),
    Transposed(Box<Math>),
}

impl Math {
    pub fn name(path: impl Into<String>) -> Self {
        Self::Name(path.into())
    }

    /// Itself and all that it holds, from left to right.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let math = pending.pop()?;
            match math {
                Self::Number(_) | Self::Name(_) => {}
                Self::Negative(inner) | Self::Not(inner) | Self::Transposed(inner) => pending.push(inner),
                Self::Sum(parts) | Self::Product(parts) | Self::Call(_, parts) => pending.extend(parts.iter().rev()),
                Self::Quotient(parts) | Self::Power(parts) | Self::Infix(_, parts) => {
                    pending.extend(parts.iter().rev())
                }
                Self::If(parts) => pending.extend(parts.iter().rev()),
                Self::Matrix(rows) => pending.extend(rows.iter().flatten().rev()),
            }
            Some(math)
        })
    }

    /// A finite number, with all the digits that it needs to be read back.
    pub fn number(value: f64) -> Self {
        let size = value.abs();
        let is_plain = size == 0.0 || (1e-4..1e7).contains(&size);
        let number = Self::Number(if is_plain { format!("{size}") } else { format!("{size:e}") });
        if value < 0.0 { Self::Negative(Box::new(number)) } else { number }
    }

    /// A finite number, to this many significant digits.
    pub fn rounded(value: f64, digits: usize) -> Self {
        Self::number(format!("{value:.*e}", digits - 1).parse().unwrap_or(value))
    }
}
