//! Bare WebAssembly has no standard streams, so `node.mjs` lends its own.

use n4m_core::calibration::{Algorithm, Control, Finetune, ValidationPlan};
use n4m_core::{Domain, Result, SearchSpace};
use ndarray::Array2;
use serde_json::Value as Json;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn input_length() -> usize;
    fn read_input(buffer: *mut u8);
    fn write(stream: u32, bytes: *const u8, length: usize);
}

pub fn main() {
    std::panic::set_hook(Box::new(|panic| print(2, panic.to_string().as_bytes())));
    let mut input = vec![0; input_length()];
    // SAFETY: the buffer is as long as the input.
    unsafe { read_input(input.as_mut_ptr()) };
    let job: Json = serde_json::from_slice(&input).unwrap();
    let checkpoint = match job.get("events") {
        Some(_) => crate::tape::replay(&job, 0),
        None => select(&job).unwrap(),
    };
    print(1, &checkpoint);
}

/// The study of a five-fold PLS selection on the matrices `x` and `y`.
fn select(job: &Json) -> Result<Vec<u8>> {
    let [x, y] = ["x", "y"].map(|key| {
        let rows: Vec<Vec<f64>> = serde_json::from_value(job[key].clone()).unwrap();
        Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
    });
    let mut space = SearchSpace::new();
    space.add("n_components", Domain::int(1, 10))?;
    let plan = ValidationPlan::k_fold(x.nrows(), 5, None)?;
    let search = Finetune::new(Algorithm::PlsRegression, 10);
    search.run(&x, &y, &plan, &space, Control::default())?.optimizer.save()
}

fn print(stream: u32, bytes: &[u8]) {
    // SAFETY: the host only reads the slice.
    unsafe { write(stream, bytes.as_ptr(), bytes.len()) }
}
