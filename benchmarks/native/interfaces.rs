//! `interfaces JOB N M SECONDS` repeats a job of `interfaces.py`, and prints its least time and its
//! result.

use std::error::Error;
use std::io::{Read, stdin};
use std::time::Instant;

use n4m_core::calibration::{Algorithm, Control, Finetune, ValidationPlan};
use n4m_core::ndarray::{Array1, Array2};
use n4m_core::{Code, Domain, Optimizer, Options, Result, Sampler, SearchSpace, Value};

const NAMES: [&str; 10] = ["x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9"];

fn study(sampler: Sampler, trials: usize) -> Result<Optimizer> {
    let mut space = SearchSpace::new();
    for name in NAMES {
        space.add(name, Domain::float(-1.0, 1.0))?;
    }
    let mut optimizer = Optimizer::new(&space, Options { sampler, ..Options::default() })?;
    for _ in 0..trials {
        let trial = optimizer.ask()?;
        let (id, mut score) = (trial.id(), 0.0);
        for name in NAMES {
            score += trial.param(name)?.as_float().abs();
        }
        optimizer.tell(id, score)?;
    }
    Ok(optimizer)
}

fn best(optimizer: &Optimizer) -> Result<f64> {
    Ok(optimizer.best()?.score().unwrap_or(f64::NAN))
}

fn enqueue(entries: usize) -> Result<f64> {
    let mut optimizer = study(Sampler::Random, 0)?;
    let params = NAMES.map(|name| (name, Value::Float(0.5)));
    for _ in 0..entries {
        optimizer.enqueue(&params)?;
    }
    Ok(optimizer.ask()?.param("x9")?.as_float())
}

type Splits = Vec<(Vec<usize>, Vec<usize>)>;

fn splits(rows: usize, folds: usize) -> Splits {
    (0..folds).map(|fold| (0..rows).partition(|row| row % folds != fold)).collect()
}

fn plan(rows: usize, splits: &Splits) -> Result<ValidationPlan> {
    let mut plan = ValidationPlan::new(rows)?;
    for (train, test) in splits {
        plan.add_fold(train.clone(), test.clone())?;
    }
    Ok(plan)
}

fn select(x: &Array2<f64>, y: &Array1<f64>, splits: &Splits) -> Result<f64> {
    let mut space = SearchSpace::new();
    space.add("n_components", Domain::int(1, 20))?;
    let mut search = Finetune::new(Algorithm::PlsRegression, 40);
    search.options.sampler = Sampler::Tpe;
    Ok(search.run(x, y, &plan(y.len(), splits)?, &space, Control::default())?.best_score)
}

fn read(count: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    stdin().read_exact(&mut bytes).map(|()| bytes)
}

fn read_floats(count: usize) -> std::io::Result<Vec<f64>> {
    Ok(read(8 * count)?.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect())
}

fn repeat(budget: f64, job: impl Fn() -> Result<f64>) -> Result<()> {
    let (begun, mut least) = (Instant::now(), f64::INFINITY);
    loop {
        let start = Instant::now();
        let result = job()?;
        least = least.min(start.elapsed().as_secs_f64());
        if begun.elapsed().as_secs_f64() > budget {
            println!("{least} {result}");
            return Ok(());
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let (n, m): (usize, usize) = (arguments[2].parse()?, arguments[3].parse()?);
    let budget = arguments[4].parse()?;
    Ok(match &*arguments[1] {
        "loop" => repeat(budget, || best(&study(Sampler::from_code(m as i32)?, n)?)),
        "enqueue" => repeat(budget, || enqueue(n)),
        "plan" => {
            let splits = splits(n, m);
            repeat(budget, || Ok(plan(n, &splits)?.n_folds() as f64))
        }
        "select" => {
            let x = Array2::from_shape_vec((n, m), read_floats(n * m)?)?;
            let (y, splits) = (read_floats(n)?.into(), splits(n, 5));
            repeat(budget, || select(&x, &y, &splits))
        }
        job => {
            let saved = read(m)?;
            let optimizer = Optimizer::load(&saved)?;
            match job {
                "get_trials" => repeat(budget, || Ok(optimizer.trace(0)?.trials().len() as f64)),
                "save" => repeat(budget, || Ok(optimizer.save()?.len() as f64)),
                _ => repeat(budget, || best(&Optimizer::load(&saved)?)),
            }
        }
    }?)
}
