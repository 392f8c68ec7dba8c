//! The tree of names in a flat model.

halfarrow_expr::typed_id!(
    /// An instance, node, variable or parameter, by its place in the hierarchy.
    NameId
);

#[derive(Default)]
pub struct Names {}

impl Names {
    /// The path as the user writes it, such as `s[3].cap`. It is empty for the main model.
    pub fn path(&self, name: NameId) -> String {
        name.0.to_string()
    }
}
