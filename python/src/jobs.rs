//! Each call that Python can make: its options, and the library's call for it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::json;
use sonolex::devices::DeviceOptions;
use sonolex::voicing::{Network, PretrainOptions, VoicingOptions};
use sonolex::*;

use crate::cli::shifts::Pairs;
use crate::held::{Held, Thing};
use crate::made::{Found, Made};
use crate::task::State;

macro_rules! jobs {
    ($($name:ident($call:ident $(, $option:ident: $type:ty)*) => $work:expr;)*) => {
        pub fn keywords() -> IndexMap<&'static str, Vec<Keyword>> {
            IndexMap::from([$((stringify!($name), distinct(&[$(<$type>::keywords()),*]))),*])
        }

        pub fn run(job: &str, call: &Call) -> Result<Made> {
            $(if job == stringify!($name) {
                let $call = call;
                $(let $option: $type = call.options()?;)*
                return Ok($work.into());
            })*
            panic!("there is no job `{job}`")
        }
    };
}

jobs! {
    demo(it, options: DemoOptions, on: Resources) => it.using(&on)?.demo(&options)?;
    study(it, meanings: Meanings, options: StudyOptions, on: Resources) =>
        it.using(&on)?.study(it.source(0), &meanings, &options)?;
    evaluate(it, meanings: Meanings, options: Validation, on: Resources) =>
        it.using(&on)?.cross_validate(it.source(0), &meanings, &options)?;
    produce(it, meanings: Meanings, options: ProduceOptions, on: Resources) =>
        it.using(&on)?.produce(it.source(0), &meanings, &options)?;
    shifts(it, meanings: Pairs, options: ShiftOptions, on: Resources) =>
        it.using(&on)?.shifts(&meanings.0, &options)?;
    isomorphy(it, meanings: Meanings, options: IsomorphyOptions, on: Resources) =>
        it.using(&on)?.isomorphy(it.source(0), &meanings, &options)?;
    fit(it, meanings: Meanings, options: FitOptions, on: Resources) =>
        it.using(&on)?.fit_with(it.source(0), &meanings, &options)?;
    predict(it, options: PredictOptions, on: Resources) => {
        let engine = it.using(&on)?;
        engine.predict_with(&it.model_or_file(&engine)?, it.source(1), &options)?
    };
    trials(it, options: TrialOptions, meanings: Meanings, on: Resources) => {
        let engine = it.using(&on)?;
        engine.trials(&it.model_or_file(&engine)?, it.source(1), &meanings, &options)?
    };
    score(it, meanings: Meanings, options: ScoreOptions, on: Resources) =>
        it.using(&on)?.score(it.source(0), &meanings, &options)?;
    folds(it, meanings: Meanings, options: FoldOptions) =>
        it.engine().folds(it.source(0), &meanings, &options)?;
    inspect(it, options: InspectOptions) => it.engine().inspect(it.source(0), &options)?;
    export(it, options: ExportOptions) => it.engine().export(it.source(0), &options)?;
    extract(it, corpus: Corpus, to: Destination) => it.builder(to).corpus(&corpus.at(it.table(0)))?;
    import_(it, options: ImportOptions, to: Destination) => it.builder(to).import(it.source(0), &options)?;
    lexicon(it, options: LexiconOptions) => Made::from(it.engine().lexicon(&options)?.table());
    devices(it, options: DeviceOptions) => json!(it.engine().devices(&options)?);
    bench(it, options: BenchOptions, on: Resources) => json!(it.using(&on)?.bench(&options)?);
    voicing_run(it, options: VoicingOptions) => it.engine().voicing(&options)?;
    voicing_pretrain(it, options: PretrainOptions) => it.engine().pretrain(&options)?;
    voicing_score(it) => {
        let encoding = it.inputs.get(2).map(|_| it.text(2));
        Made::from(it.engine().rate(it.network()?, it.table(1), encoding)?.table())
    };

    result_json(it) => it.found().json();
    result_tables(it) => json!(Vec::from_iter(it.found().tables().into_iter().map(|(name, _)| name)));
    result_overview(it) => {
        let mut overview = it.found().overview();
        let pair = |(name, table): (_, Records<'_>)| vec![json!(name).into(), table.into()].into();
        let tables = Vec::<Made>::from_iter(overview.tables.drain(..).map(pair));
        vec![json!(overview).into(), tables.into()]
    };
    result_html(it) => json!(it.found().html());
    result_table(it) => it.named(it.found().tables());
    result_predicted(it, on: Resources) => it.found().predicted(&it.text(1), &it.using(&on)?)?;
    result_vectors(it) => it.found().vectors(&it.text(1))?;
    result_store(it) => it.found().store()?;
    result_networks(it) => {
        let pair = |(name, network): (_, Network)| vec![json!(name).into(), network.into()].into();
        Vec::<Made>::from_iter(it.found().networks()?.into_iter().map(pair))
    };
    result_save(it) => it.found().save(&it.path(1), it.flag(2))?;

    store_open(it) => match it.source(0) {
        Source::Paths(folders) => Store::open_all(&folders)?,
        _ => it.store().clone(),
    };
    store_about(it) => {
        let store = it.store();
        json!({ "forms": store.forms().to_string(), "tokens": store.tokens().len(), "cues": store.cues() })
    };
    store_table(it) => it.named(it.store().tables());
    store_matrix(it) => it.store().matrix()?;
    store_save(it) => it.engine().save_store(it.store(), &it.path(1), it.flag(2))?;
    store_clips(it) => {
        let tokens = it.number(1) as usize..it.number(2) as usize;
        let clips = it.engine().clips(it.store(), tokens, it.number(3))?;
        let words = json!(Vec::from_iter(clips.iter().map(|clip| [clip.word.start, clip.word.end])));
        let samples = clips.into_iter().map(|clip| Array::new(clip.samples, 1).map(Made::from));
        vec![words.into(), samples.collect::<Result<Vec<_>>>()?.into()]
    };

    model_open(it) => it.engine().open_model(it.path(0))?;
    model_about(it) => {
        let model = it.model();
        json!({
            "forms": model.forms().to_string(),
            "cues": model.forms().cues(),
            "words": model.words(),
            "spaces": Vec::from_iter(model.spaces()),
            "tokens": model.tokens(),
            "ridge": model.ridge(),
            "left_out": Vec::from_iter(model.left_out()),
        })
    };
    model_mapping(it) => it.model().mapping(&it.text(1))?;
    model_intercept(it) => json!(it.model().intercept(&it.text(1))?);
    model_production(it) => it.model().production_mapping(&it.text(1))?;
    model_production_intercept(it) => json!(it.model().production_intercept(&it.text(1))?);
    model_vectors(it) => it.model().vectors(&it.text(1))?;
    model_save(it) => it.model().save(it.path(1))?;
    network_save(it) => it.network()?.save(it.path(1))?;

    folds_names(it) => json!(it.folds().names());
    folds_split(it) => json!(it.folds().split(it.number(1) as usize));
}

/// Two types of options may share a keyword, which then sets both.
fn distinct(groups: &[Vec<Keyword>]) -> Vec<Keyword> {
    let mut all = IndexMap::new();
    for keyword in groups.iter().flatten() {
        all.entry(keyword.name).or_insert(keyword);
    }
    all.into_values().cloned().collect()
}

/// What a job is given. Python has checked the kinds of the inputs, and the names of the keywords.
pub struct Call {
    pub inputs: Vec<Held>,
    pub keywords: Vec<(String, Held)>,
    pub command: Vec<OsString>,
    pub progress: Arc<State>,
}

/// The input at a place, which must match the pattern.
macro_rules! input {
    ($call:ident[$index:expr], $($pattern:pat => $value:expr),+ $(,)?) => {
        match &$call.inputs[$index].0 {
            $($pattern => $value,)+
            _ => panic!("input {} is of the wrong kind", $index),
        }
    };
}

impl Call {
    fn options<T: Options>(&self) -> Result<T> {
        let mut options = T::default();
        for (name, Held(value)) in &self.keywords {
            let Thing::Given(value) = value else {
                panic!("`{name}` is of the wrong kind");
            };
            options.set(name, value)?;
        }
        Ok(options)
    }

    fn engine(&self) -> Engine<'static> {
        Engine::new()
            .progress(self.progress.clone())
            .command(&self.command)
    }

    fn using(&self, resources: &Resources) -> Result<Engine<'static>> {
        self.engine().using(resources)
    }

    fn builder(&self, destination: Destination) -> StoreBuilder<'_> {
        Store::builder()
            .destination(destination)
            .progress(&self.progress)
    }

    fn source(&self, index: usize) -> Source {
        input!(self[index],
            Thing::Paths(paths) => paths.clone().into(),
            Thing::Given(Given::Text(path)) => PathBuf::from(path).into(),
            Thing::Given(Given::Store(store)) => store.into(),
            Thing::Given(Given::Table(table)) => table.clone().into(),
            Thing::Given(Given::Matrix(Input::Held(array))) => Source::Matrix(array.clone()),
        )
    }

    fn table(&self, index: usize) -> Input<Frame> {
        input!(self[index],
            Thing::Given(Given::Text(path)) => path.into(),
            Thing::Given(Given::Table(table)) => table.clone(),
        )
    }

    fn path(&self, index: usize) -> PathBuf {
        input!(self[index], Thing::Given(Given::Text(path)) => path.into())
    }

    fn text(&self, index: usize) -> String {
        self.path(index).to_string_lossy().into()
    }

    fn flag(&self, index: usize) -> bool {
        self.text(index) == "true"
    }

    fn number(&self, index: usize) -> f64 {
        self.text(index).parse().expect("it is a number")
    }

    fn store(&self) -> &Store {
        input!(self[0], Thing::Given(Given::Store(store)) => store)
    }

    fn folds(&self) -> &Folds {
        input!(self[0], Thing::Folds(folds) => folds)
    }

    fn found(&self) -> &dyn Found {
        input!(self[0], Thing::Found(found) => &**found)
    }

    fn model(&self) -> &Model {
        input!(self[0], Thing::Model(model) => model)
    }

    fn model_or_file(&self, engine: &Engine<'_>) -> Result<Model> {
        input!(self[0],
            Thing::Model(model) => Ok(model.clone()),
            Thing::Given(Given::Text(path)) => engine.open_model(path),
        )
    }

    fn network(&self) -> Result<Network> {
        input!(self[0],
            Thing::Given(Given::Network(Input::Held(network))) => Ok(Network::clone(network)),
            Thing::Given(Given::Text(path)) => Network::open(path),
        )
    }

    /// The table that the second input names.
    fn named(&self, tables: Vec<(String, Records<'_>)>) -> Made {
        let found = tables.into_iter().find(|(name, _)| *name == self.text(1));
        found.expect("it is one of the tables").1.into()
    }
}
