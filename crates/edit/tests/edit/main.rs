//! Examples of each edit, and what holds for all of them.

mod bonds;
mod charts;
mod clipboard;
mod extract;
mod nodes;
mod properties;
mod rename;
mod support;
