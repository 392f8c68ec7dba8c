//! Declares a parameter or a component ahead of its turn, for a range or a condition that stands above it.

use super::{Fallible, Flattener, Scope};
use crate::names::InstanceId;
use crate::template::{Statement, Template};

impl<'a> Flattener<'a> {
    /// Acts on every declaration of the field, in whichever blocks are taken. The first pass then skips them.
    pub(super) fn declare_ahead(&mut self, instance: InstanceId, field: u32) -> Fallible {
        if !self.declared_ahead.insert((instance, field)) {
            return Ok(());
        }
        let weight = std::mem::replace(&mut self.size.weight, u64::from(self.origins[instance.index()].weight));
        let scope = self.scope(instance);
        let result = self.declare_field(field, &scope.template.body, &scope);
        self.size.weight = weight;
        result
    }

    fn declare_field(&mut self, field: u32, statements: &'a [Statement], scope: &Scope<'a>) -> Fallible {
        for statement in statements.iter().filter(|statement| declares(statement, field, scope.template)) {
            match statement {
                Statement::Declare(number) => self.declare(*number, scope)?,
                Statement::For(repeated) => {
                    self.repeat(repeated, scope, |this, body, scope| this.declare_field(field, body, scope))?
                }
                Statement::If(branches, otherwise) => {
                    let block = self.chosen_block(branches, otherwise, scope)?;
                    self.declare_field(field, block, scope)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn declares(statement: &Statement, field: u32, template: &Template) -> bool {
    let any_of = |block: &[Statement]| block.iter().any(|inner| declares(inner, field, template));
    match statement {
        Statement::Declare(number) => template.declarations[*number as usize].field == field,
        Statement::For(repeated) => any_of(&repeated.body),
        Statement::If(branches, otherwise) => branches.iter().any(|(_, block)| any_of(block)) || any_of(otherwise),
        _ => false,
    }
}
