//! A model's file, which `docs/models.md` describes.

use std::io::Write;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::{About, Model};
use crate::error::Result;
use crate::meanings::Space;
use crate::output::OutputFile;
use crate::tensors::Format;

const FORMAT: Format = Format {
    name: "mapping model",
    version: 1,
    made_by: "`sonolex fit`",
};

#[derive(Serialize, Deserialize)]
struct Description {
    written_by: String,
    spaces: Vec<String>,
    checksum: String,
    #[serde(flatten)]
    about: About,
}

impl Model {
    /// Writes one file, which appears whole or not at all.
    pub fn save(&self, out: OutputFile) -> Result<()> {
        let description = Description {
            written_by: concat!("sonolex ", env!("CARGO_PKG_VERSION")).into(),
            spaces: self.spaces.iter().map(|space| space.name.clone()).collect(),
            checksum: self.checksum(),
            about: self.about.clone(),
        };
        let mut tensors = Vec::new();
        for (space, mapping) in self.spaces.iter().zip(&self.mappings) {
            let size = space.dimensions;
            tensors.push((format!("{}.F", space.name), view(Dtype::F64, mapping, size)));
            tensors.push((
                format!("{}.S", space.name),
                view(Dtype::F32, &space.vectors, size),
            ));
        }
        let bytes = FORMAT.to_bytes(&description, tensors);
        out.write(|file| file.write_all(&bytes))
    }

    /// Reads what [`Model::save`] wrote.
    pub fn open(path: &Path) -> Result<Self> {
        FORMAT.read(path, Self::assemble)
    }

    /// Whether `path` is a model, of any version.
    pub fn is_model(path: &Path) -> bool {
        FORMAT.describes(path)
    }

    fn assemble(description: Description, tensors: &SafeTensors<'_>) -> Option<Self> {
        let (mut spaces, mut mappings) = (Vec::new(), Vec::new());
        let about = description.about;
        let (words, chunk) = (about.vocabulary.words.len(), about.forms.chunk_width());
        let mut columns = None;
        for name in description.spaces {
            let tensor = |part, dtype| {
                let view = tensors.tensor(&format!("{name}.{part}")).ok()?;
                let shape: [usize; 2] = view.shape().try_into().ok()?;
                (view.dtype() == dtype && !shape.contains(&0)).then(|| (shape, view.data()))
            };
            let ((f, mapping), (s, vectors)) = (tensor("F", Dtype::F64)?, tensor("S", Dtype::F32)?);
            let fits = s == [words, f[1]] && f[0].is_multiple_of(chunk);
            (fits && *columns.get_or_insert(f[0]) == f[0]).then_some(())?;
            mappings.push(bytemuck::pod_collect_to_vec(mapping));
            spaces.push(Space {
                name,
                dimensions: f[1],
                vectors: bytemuck::pod_collect_to_vec(vectors),
            });
        }
        let model = Self {
            about,
            spaces,
            mappings,
        };
        (columns.is_some() && model.checksum() == description.checksum).then_some(model)
    }

    /// Covers the matrices, and the names of their rows.
    fn checksum(&self) -> String {
        let mut hash = Xxh3Default::new();
        for name in self
            .about
            .forms
            .cues()
            .iter()
            .chain(&self.about.vocabulary.words)
        {
            hash.update(name.as_bytes());
            hash.update(&[0]);
        }
        for (space, mapping) in self.spaces.iter().zip(&self.mappings) {
            hash.update(bytemuck::cast_slice(mapping));
            hash.update(bytemuck::cast_slice(&space.vectors));
        }
        format!("xxh3:{:016x}", hash.digest())
    }
}

fn view<T: bytemuck::Pod>(dtype: Dtype, values: &[T], columns: usize) -> TensorView<'_> {
    let shape = vec![values.len() / columns, columns];
    TensorView::new(dtype, shape, bytemuck::cast_slice(values)).expect("the shape is the values'")
}
