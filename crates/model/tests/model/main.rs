//! Tests of flattening, from model text to the flat model or its errors.

mod bonds;
mod causality;
mod charts;
mod columns;
mod domains;
mod expressions;
mod hybrid;
mod imports;
mod names;
mod outline;
mod overrides;
mod parameters;
mod quantisation;
mod scale;
mod support;
mod units;
