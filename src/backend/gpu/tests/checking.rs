//! Failing devices, the self-check, and the shaders of every variant.

use std::collections::HashSet;
use std::time::Duration;

use crate::backend::gpu::check::{Outcome, Record, Trial, try_in_child};
use crate::backend::gpu::{self, Fault, Gpu, Limits, Options, Platform, Variant};
use crate::backend::{Backend, Target, Task};
use crate::base::progress::Silent;
use crate::base::random::stream;
use wgpu::naga;

use crate::backend::tests::kernels::{Dense, fetch, open};

fn rows() -> Dense {
    Dense::random(&mut stream(1, "devices", ""), 20, 20, false)
}

#[test]
fn a_lost_device_and_killed_work_are_errors() {
    for (fault, words) in [
        (Fault::Lost, "was lost"),
        (Fault::Killed, "left work unfinished"),
    ] {
        let gpu = open(Variant::PORTABLE[0], Limits::default());
        let tile = rows().upload(&gpu);
        assert!(fetch(&gpu, gpu.gram(tile.whole()))[0] > 0.0);
        gpu.inject(fault);
        // Twice, as the device is not trusted again.
        for _ in 0..2 {
            let result = gpu
                .gram(tile.whole())
                .and_then(|gram| gpu.download(vec![gram]));
            let message = result.unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
        }
    }
}

#[test]
fn a_run_notices_a_device_that_goes_wrong() {
    let options = Options {
        spot_check_every: 4,
        ..Options::default()
    };
    let gpu = Gpu::open(&gpu::find(None).unwrap(), options).unwrap();
    let tile = rows().upload(&gpu);
    let search = || {
        gpu.rank(
            tile.whole(),
            std::slice::from_ref(&tile),
            &[Target { first: 3, count: 1 }; 20],
        )
    };
    // Kept, so that no later call inherits a buffer with the right answer in it.
    let _before = [search(), search(), search(), search()].map(Result::unwrap);
    gpu.download(Vec::new()).unwrap();
    gpu.inject(Fault::Wrong);
    assert!(
        search()
            .err()
            .unwrap()
            .to_string()
            .contains("wrong numbers")
    );
}

#[test]
fn the_self_check_fails_every_kernel_that_is_wrong() {
    for task in Task::ALL {
        let mut gpu = open(Variant::PORTABLE[0], Limits::default());
        gpu.inject(Fault::Wrong);
        let outcome = Trial::run(&mut gpu, task).outcome;
        assert!(
            matches!(&outcome, Outcome::Failed(why) if why.contains("wrong numbers")),
            "{outcome:?}"
        );
    }
}

#[test]
#[cfg(unix)]
fn a_trial_that_crashes_fails_its_variant() {
    // A test of the real kernels runs, and is aborted once it has loaded its driver, as a failed assertion there would.
    let abort = "until grep -q vulkan /proc/$$/maps || [ ! -e /proc/$$/maps ]; do sleep 0.01; done; kill -ABRT $$";
    let mut program = std::process::Command::new("sh");
    program.args([
        "-c",
        &format!("ulimit -c 0; ({abort}) & exec \"$0\"  the_self_check_fails_every_kernel"),
    ]);
    program.arg(std::env::current_exe().unwrap());
    let trials = try_in_child(
        &mut program,
        Variant::PORTABLE[1],
        Duration::from_secs(600),
        &Silent,
    )
    .unwrap();
    assert_eq!(trials.len(), Task::ALL.len());
    assert!(
        trials
            .iter()
            .all(|trial| matches!(&trial.outcome, Outcome::Failed(why) if why.contains("crashed") && why.contains("SIGABRT")))
    );
}

#[test]
#[cfg(unix)]
fn the_last_words_of_a_crashing_driver_are_kept() {
    let mut program = std::process::Command::new("sh");
    program.args(["-c", "echo chatter >&2; echo assertion failed >&2; exit 9"]);
    let trials = try_in_child(&mut program, Variant::PORTABLE[1], Duration::MAX, &Silent).unwrap();
    assert!(
        matches!(&trials[0].outcome, Outcome::Failed(why) if why.ends_with("assertion failed"))
    );
}

#[test]
#[cfg(unix)]
fn a_trial_that_hangs_fails_its_variant() {
    let mut program = std::process::Command::new("sleep");
    let trials = try_in_child(
        program.arg("600"),
        Variant::PORTABLE[1],
        Duration::ZERO,
        &Silent,
    )
    .unwrap();
    assert!(matches!(&trials[0].outcome, Outcome::Failed(why) if why.contains("hung")));
}

/// The portable variants at 100, 200 and 300 GFLOP/s, of which the last is wrong in one kernel.
fn made_up_record() -> Record {
    let trials = (1..).zip(Variant::PORTABLE).flat_map(|(place, variant)| {
        Task::ALL.map(|task| Trial {
            task,
            variant: variant.to_string(),
            outcome: match (place, task) {
                (3, Task::Gram) => Outcome::Failed("wrong".into()),
                _ => Outcome::Gflops(f64::from(100 * place)),
            },
        })
    });
    Record {
        device: "Card".into(),
        driver: "Driver".into(),
        software: false,
        trials: trials.collect(),
        cpu_gflops_a_thread: vec![50.0; Task::ALL.len()],
    }
}

#[test]
fn the_fastest_right_variant_is_chosen_if_it_beats_the_cpu() {
    let found = gpu::find(None).unwrap();
    let mut record = made_up_record();
    assert_eq!(
        record.options(&found).unwrap().variants,
        Task::ALL.map(|_| Variant::PORTABLE[1])
    );
    assert_eq!(record.objection(3), None);
    assert_eq!(
        record.objection(8).unwrap(),
        "it has 0.50 of the CPU's speed"
    );
    record.software = true;
    assert!(record.objection(1).unwrap().contains("software"));
    record
        .trials
        .retain(|trial| trial.variant == Variant::PORTABLE[2].to_string());
    assert!(record.objection(1).unwrap().contains("failed"));
    assert!(record.options(&found).is_err());
}

#[test]
fn the_device_solves_only_if_its_f64_is_right_and_beats_the_cpu_s() {
    let with = |outcome| {
        let mut record = made_up_record();
        record.trials.push(Trial {
            task: Task::Solve,
            variant: Variant::DOUBLE.to_string(),
            outcome,
        });
        record
    };
    assert!(with(Outcome::Gflops(110.0)).solves_faster(4));
    assert!(!with(Outcome::Gflops(110.0)).solves_faster(5));
    assert!(!made_up_record().solves_faster(1));
    let wrong = with(Outcome::Failed("wrong".into()));
    assert!(!wrong.solves_faster(1) && wrong.objection(3).is_none());
}

#[test]
fn f64_on_the_device_passes_the_kernel_tests() {
    let found = gpu::find(None).unwrap();
    let options = gpu::Options::with_variant(found.variant("f64").unwrap());
    let verdicts = gpu::check::examine(&found, &options);
    assert!(
        verdicts.iter().all(|it| it.failed.is_none()),
        "{verdicts:?}"
    );
}

#[test]
fn a_self_check_is_remembered_until_repeated_or_damaged() {
    let found = gpu::find(None).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let recall = |afresh, device: &str| {
        let measure = || {
            Ok(Record {
                device: device.into(),
                ..made_up_record()
            })
        };
        Record::recall(&found, folder.path(), afresh, measure, &Silent)
            .unwrap()
            .device
    };
    assert_eq!([recall(false, "a"), recall(false, "b")], ["a", "a"]);
    assert_eq!([recall(true, "c"), recall(false, "d")], ["c", "c"]);
    std::fs::write(Record::path(&found, folder.path()), "{\"dev").unwrap();
    assert_eq!(recall(false, "e"), "e");
}

/// Every variant that a name gives, on any width of subgroup.
fn nameable_variants() -> Vec<Variant> {
    let mut names = Vec::from(Variant::COOPERATIVE.map(String::from));
    names.push("f64".into());
    for block in ["64x64", "64x128", "128x64", "128x128"] {
        names.extend(["", "-step8", "-step32"].map(|step| format!("portable-{block}{step}")));
    }
    for block in ["8-16x32", "16-32x64", "16-128x64", "16-128x128"] {
        let endings = ["-staged-split", "-f32"];
        names.extend(endings.map(|ending| format!("cooperative{block}{ending}")));
    }
    let platforms = [(8, false), (32, false), (32, true), (64, false)];
    let named = |(lanes, metal)| {
        let on = move |name: &String| Variant::named(name, Platform { lanes, metal });
        names.iter().filter_map(on)
    };
    let distinct: HashSet<_> = platforms.into_iter().flat_map(named).collect();
    distinct.into_iter().collect()
}

#[test]
fn shaders_are_valid_for_every_shape_of_fragment_and_subgroup() {
    let variants = nameable_variants();
    assert!(variants.len() > 60, "{}", variants.len());
    let mut seen = HashSet::new();
    for variant in variants {
        for (name, source) in gpu::shaders(variant) {
            if !seen.insert(source.clone()) {
                continue;
            }
            let module = naga::front::wgsl::parse_str(&source);
            let module = module.unwrap_or_else(|error| {
                panic!("{variant} {name}: {}", error.emit_to_string(&source))
            });
            let mut validator =
                naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::all());
            let info = validator.validate(&module);
            info.unwrap_or_else(|error| {
                panic!("{variant} {name}: {}", error.emit_to_string(&source))
            });
            let is_matrix = |member: &naga::StructMember| {
                matches!(
                    module.types[member.ty].inner,
                    naga::TypeInner::CooperativeMatrix { .. }
                )
            };
            for (_, one) in module.types.iter() {
                if let naga::TypeInner::Struct { members, .. } = &one.inner {
                    assert!(!members.iter().any(is_matrix), "{variant} {name}: {one:?}");
                }
            }
            let indexed = variant.to_string().contains("indexed");
            assert!(
                !indexed || !source.contains("@builtin(subgroup"),
                "{variant} {name}"
            );
            let shared = module
                .global_variables
                .iter()
                .filter(|(_, one)| one.space == naga::AddressSpace::WorkGroup);
            let bytes: u32 = shared
                .map(|(_, one)| module.types[one.ty].inner.size(module.to_ctx()))
                .sum();
            assert!(
                bytes <= 32 << 10,
                "{variant} {name} outgrows Apple's workgroup memory"
            );
        }
    }
}
