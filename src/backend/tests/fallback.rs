//! A GPU that fails or fills up in the middle of a run.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::analyses::{isomorphy, recognition, shifts};
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{self, Fault, Gpu, Limits, Options, Variant};
use crate::backend::{Backend, Compute, Processor, Resident, Shape, Values};
use crate::base::progress::{Progress, Silent};
use crate::design::sample::Sample;
use serde_json::{Value, json};

use crate::{Error, Result};

use crate::testing::made_up_sample;

/// Fails the device once some of the work has been done, and keeps the notes.
struct Saboteur {
    gpu: Arc<Gpu>,
    fault: Fault,
    reports_left: AtomicUsize,
    notes: Mutex<Vec<String>>,
}

impl Saboteur {
    fn new(fault: Fault, reports: usize) -> Self {
        Self {
            gpu: Arc::new(crate::backend::tests::kernels::open(
                Variant::PORTABLE[0],
                Limits::default(),
            )),
            fault,
            reports_left: reports.into(),
            notes: Mutex::default(),
        }
    }
}

impl Progress for Saboteur {
    fn stage(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) {
        if self.reports_left.fetch_sub(1, Ordering::Relaxed) == 1 {
            self.gpu.inject(self.fault);
        }
    }

    fn note(&self, message: &str) {
        self.notes.lock().unwrap().push(message.into());
    }
}

type Analysis = fn(&Sample, &dyn Backend, &dyn Progress) -> Result<Value>;

const EVALUATE: Analysis = |sample, backend, progress| {
    let options = recognition::Protocol {
        split: crate::Split::Stratified { folds: 2 },
        ..Default::default()
    };
    let (evaluation, _) = recognition::cross_validate(sample, &options, None, backend, progress)?;
    let said = evaluation.spaces.iter().flat_map(|space| &space.held_out);
    Ok(said
        .map(|said| json!([said.predicted, said.rank]))
        .collect())
};

const ISOMORPHY: Analysis = |sample, backend, progress| {
    let options = isomorphy::Draws {
        trials: 8,
        permutations: 9,
        ..Default::default()
    };
    isomorphy::analyse(sample, backend, &options, progress).map(|found| json!(found))
};

const SHIFTS: Analysis = |sample, backend, progress| {
    let plurals = sample.meanings.paradigms.as_deref().unwrap();

    shifts::analyse(plurals, backend, 1, progress).map(|found| json!(found))
};

#[test]
fn the_cpu_finishes_a_run_whose_gpu_fails_and_says_so() {
    let (_dir, sample) = made_up_sample(&[150]);
    for (analysis, fault, reports) in [
        (EVALUATE, Fault::Lost, 1),
        (EVALUATE, Fault::Killed, 3),
        (ISOMORPHY, Fault::Lost, 2),
        (SHIFTS, Fault::Lost, 2),
    ] {
        let saboteur = Saboteur::new(fault, reports);
        let compute = Compute::preferring(saboteur.gpu.clone(), &saboteur);
        let found = compute.run(|backend| analysis(&sample, backend, &saboteur));
        assert_eq!(
            found.unwrap(),
            analysis(&sample, &Cpu::default(), &Silent).unwrap()
        );
        let later = compute.run(|backend| Ok(backend.adapter().backend));
        assert_eq!(later.unwrap(), Processor::Cpu);
        let adapter = json!(compute.adapter());
        let notes = saboteur.notes.lock().unwrap();
        assert_eq!(adapter["backend"], "cpu");
        let failure = adapter["after_failure"].as_str().unwrap();
        assert!(failure.starts_with(&saboteur.gpu.adapter().name));
        assert!(compute.adapter().to_string().contains(failure));
        assert!(matches!(&notes[..], [note] if note.contains(failure) && note.contains("CPU")));
    }
}

#[test]
fn a_gpu_that_was_asked_for_fails_with_advice() {
    let (_dir, sample) = made_up_sample(&[150]);
    let saboteur = Saboteur::new(Fault::Lost, 1);
    let compute = Compute::only(saboteur.gpu.clone());
    let outcome = compute.run(|backend| EVALUATE(&sample, backend, &saboteur));
    assert!(matches!(outcome, Err(Error::Device(why)) if why.contains("--backend cpu")));
    assert_eq!(compute.adapter().backend, Processor::Gpu);
}

#[test]
fn a_fault_in_the_input_is_not_blamed_on_the_gpu() {
    let saboteur = Saboteur::new(Fault::Lost, 1);
    let compute = Compute::preferring(saboteur.gpu.clone(), &saboteur);
    let outcome = compute.run(|_| Err::<(), _>(Error::Unusable("damaged".into())));
    assert!(matches!(outcome, Err(Error::Unusable(_))));
    assert_eq!(compute.adapter().backend, Processor::Gpu);
}

/// A device that would keep all rows, and has only this many bytes.
fn card_of(bytes: u64) -> Gpu {
    let options = Options {
        limits: Limits {
            bytes,
            ..Limits::default()
        },
        resident_bytes: Some(usize::MAX),
        ..Options::default()
    };
    Gpu::open(&gpu::find(None).unwrap(), options).unwrap()
}

#[test]
fn a_full_card_evicts_its_newest_rows_until_the_work_fits() {
    const MIB: usize = 1 << 20;
    let gpu = card_of(8 * MIB as u64);
    let upload = |mebibytes: usize, value: f32| {
        let shape = Shape {
            rows: mebibytes * 1024,
            columns: 256,
        };
        gpu.upload(Values::Single(&vec![value; mebibytes * MIB / 4]), shape)
    };
    let places: [Arc<Resident>; 8] = Default::default();
    for (value, place) in (0u8..).zip(&places) {
        gpu.keep(place, &Arc::new(upload(1, value.into()).unwrap()));
    }
    let kept = || places.iter().take_while(|it| it.get().is_some()).count();
    assert_eq!(kept(), 8);

    let work = upload(3, 9.0).unwrap();
    assert_eq!((kept(), gpu.resident_limit()), (4, 4 * MIB));
    assert_eq!(gpu.usage().unwrap().bytes_evicted, 4 * MIB as u64);
    assert!(
        gpu.download(vec![work]).unwrap()[0]
            .iter()
            .all(|&v| v == 9.0)
    );
    let last = places[3].get().unwrap();
    let gram = gpu.download(vec![gpu.gram(last.columns(0..1)).unwrap()]);
    assert_eq!(gram.unwrap(), [[1024.0 * 9.0]]);
    drop(last);

    // Evicted rows stream from now on, or they would fill the card again.
    gpu.keep(&places[4], &Arc::new(upload(1, 4.0).unwrap()));
    assert_eq!(kept(), 4);
    let refusal = upload(9, 0.0).err().unwrap().to_string();
    assert!(
        refusal.contains("out of memory") && kept() == 0,
        "{refusal}"
    );
}

#[test]
fn a_run_on_a_full_card_stays_there_and_gives_the_same_answers() {
    let (_dir, sample) = made_up_sample(&[150]);
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let one_thread = one_thread.unwrap();
    let run = |bytes| {
        let compute = Compute::preferring(Arc::new(card_of(bytes)), &Silent);
        let evaluate = || compute.run(|backend| EVALUATE(&sample, backend, &Silent));
        (one_thread.install(evaluate).unwrap(), compute.usage())
    };
    let (expected, roomy) = run(u64::MAX);
    let roomy = roomy.unwrap();
    assert_eq!(roomy.bytes_evicted, 0);
    let (found, full) = run(200 << 10);
    let full = full.expect("the GPU finished the run");
    assert!(full.bytes_evicted > 0 && full.bytes_up > roomy.bytes_up);
    assert_eq!(found, expected);
}
