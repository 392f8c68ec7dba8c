//! Compiles segments to machine code with Cranelift, and owns that code.
//!
//! A segment becomes a row of short functions, since compiling one long function takes more than linear time.
//! Whatever goes wrong here, the caller can keep interpreting.

mod lower;

use std::ops::Range;

use cranelift_codegen::Context;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use crate::code::indices;
use crate::{Segment, Tables, Tape};
use lower::Schedule;

/// Takes the slots, the outputs and the tables.
type Entry = unsafe extern "C" fn(*mut f64, *mut f64, *const &dyn Tables);

struct Function {
    entry: Entry,
    /// The lengths that the code relies on.
    slots: u32,
    outputs: u32,
}

pub(crate) struct Compiler {
    /// Empty only while being dropped.
    module: Option<Box<JITModule>>,
    functions: Vec<Function>,
}

impl Compiler {
    /// `None` on a host that Cranelift does not support.
    pub(crate) fn new() -> Option<Self> {
        let mut flags = settings::builder();
        flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }).ok()?;
        // The graph has already folded constants and merged equal expressions.
        flags.set("opt_level", "none").ok()?;
        flags.set("is_pic", "false").ok()?;
        flags.set("use_colocated_libcalls", "false").ok()?;
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        let module = JITModule::new(JITBuilder::with_isa(isa, default_libcall_names()));
        Some(Self { module: Some(Box::new(module)), functions: Vec::new() })
    }

    /// Gives each segment's functions, or `None` if the system refuses executable memory.
    pub(crate) fn compile(&mut self, tape: &Tape, segments: &[Segment]) -> Option<Vec<Range<u32>>> {
        let module = self.module.as_mut()?;
        let (mut context, mut scratch) = (Context::new(), FunctionBuilderContext::new());
        let (mut defined, mut ranges) = (Vec::new(), Vec::new());
        for segment in segments {
            let extent = &tape.segments[segment.index()];
            let mut schedule = Schedule::new(tape, extent);
            let first = self.functions.len() + defined.len();
            for chunk in 0..schedule.chunks() {
                context.clear();
                schedule.lower(chunk, &mut context.func, &mut scratch, module.target_config());
                let id = module.declare_anonymous_function(&context.func.signature).ok()?;
                module.define_function(id, &mut context).ok()?;
                defined.push((id, extent));
            }
            ranges.push(first as u32..(self.functions.len() + defined.len()) as u32);
        }
        module.finalize_definitions().ok()?;
        for (id, extent) in defined {
            #[allow(unsafe_code)]
            // SAFETY: the function is finalised, and `lower` gave it the signature of `Entry` in the host's convention.
            let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
            let (slots, outputs) = (tape.first_result + extent.instructions.end, extent.outputs.len() as u32);
            self.functions.push(Function { entry, slots, outputs });
        }
        Some(ranges)
    }

    #[inline]
    pub(crate) fn run(&self, functions: &Range<u32>, slots: &mut [f64], tables: &dyn Tables, out: &mut [f64]) {
        for function in &self.functions[indices(functions)] {
            assert!(slots.len() >= function.slots as usize && out.len() == function.outputs as usize);
            #[allow(unsafe_code)]
            // SAFETY: the code lives as long as `self`. It touches only slots up to its segment's last result and that
            // segment's outputs, which the assertion covers, and keeps none of the pointers.
            unsafe {
                (function.entry)(slots.as_mut_ptr(), out.as_mut_ptr(), &raw const tables);
            }
        }
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            #[allow(unsafe_code)]
            // SAFETY: the only pointers to the code are in `self.functions`, and `run` borrows `self`.
            unsafe {
                module.free_memory();
            }
        }
    }
}
