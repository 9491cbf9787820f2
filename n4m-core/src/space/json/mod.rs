//! The ordered search-space JSON form, version 1, and its fingerprint.

mod read;
mod write;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{CheckedSpace, Domain, SearchSpace};
use crate::error::ensure;
use crate::{Error, Result, Status};

const SCHEMA: &str = "nirs4all.ordered-search-space";
const SCHEMA_VERSION: u32 = 1;

impl SearchSpace {
    /// Reads the ordered JSON form. The targets of its axes are kept for [`to_json`](Self::to_json).
    ///
    /// ```
    /// use n4m_core::{Domain, SearchSpace};
    ///
    /// let mut space = SearchSpace::new();
    /// space.add("n_components", Domain::int(1, 30))?;
    /// let copy = SearchSpace::from_json(&space.to_json()?)?;
    /// assert_eq!(copy.axes(), space.axes());
    /// assert_eq!(copy.fingerprint()?, space.fingerprint()?);
    /// # Ok::<(), n4m_core::Error>(())
    /// ```
    pub fn from_json(text: &str) -> Result<Self> {
        let malformed =
            |error| Error::new(Status::InvalidArgument, format!("search-space JSON: {error}"));
        let document: Document = serde_json::from_str(text).map_err(malformed)?;
        // Serde also takes a list for an object, and `null` for a key that is left out.
        let given: serde_json::Value = serde_json::from_str(text).map_err(malformed)?;
        ensure!(
            serde_json::to_value(&document).map_err(malformed)? == given,
            InvalidArgument,
            "search-space JSON: every object must have exactly its keys, none of them null"
        );
        read::space(document)
    }

    /// Writes the ordered JSON form, in the canonical spelling of RFC 8785.
    ///
    /// # Errors
    /// `Unsupported` for what the form cannot express, such as a condition on several choices.
    pub fn to_json(&self) -> Result<String> {
        serde_json::to_string(&write::document(self)?)
            .map_err(|error| Error::new(Status::Internal, error.to_string()))
    }

    /// `sha256:` and the digest of [`to_json`](Self::to_json). It covers the order of axes and
    /// of choices.
    pub fn fingerprint(&self) -> Result<String> {
        let digest = Sha256::digest(self.to_json()?);
        Ok(digest.iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}")))
    }

    /// Checks the space, apart from what only an optimizer demands of tuples: a bounded length,
    /// and no hard constraint. The form allows both.
    fn check_form(&self) -> Result<CheckedSpace> {
        let mut flat = self.clone();
        for axis in &mut flat.axes {
            if let Domain::SortedTuple { low, high, .. } = axis.domain {
                axis.domain = Domain::float(low, high);
            }
        }
        flat.check()
    }
}

/// What the form says of an axis, beyond what a search needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    target: Target,
    /// Whether the choices of an ordinal axis were written as integers.
    integer_choices: bool,
}

// The canonical form sorts its keys, so the fields below are declared in alphabetical order.

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    axes: Vec<AxisForm>,
    constraints: Vec<ConstraintForm>,
    schema: String,
    schema_version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AxisForm {
    activation: Activation,
    domain: DomainForm,
    inactive_policy: InactivePolicy,
    kind: Kind,
    name: String,
    target: Target,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Activation {
    #[serde(skip_serializing_if = "Option::is_none")]
    choice_index: Option<usize>,
    mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Always,
    When,
    WhenNot,
}

/// The keys of every kind of domain; the kind of the axis says which must be there.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct DomainForm {
    #[serde(skip_serializing_if = "Option::is_none")]
    choices: Option<Vec<Scalar>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    element_kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    high: Option<Scalar>,
    #[serde(skip_serializing_if = "Option::is_none")]
    length: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    log: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    low: Option<Scalar>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<Scalar>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum InactivePolicy {
    SampleThenOmit,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Int,
    Float,
    Categorical,
    Ordinal,
    SortedTuple,
}

/// Numbers travel as text, so that no JSON library can round them.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Scalar {
    I64(String),
    F64Bits(String),
    String(String),
    Bool(bool),
}

impl Scalar {
    fn text(&self) -> Option<&String> {
        if let Self::String(text) = self { Some(text) } else { None }
    }
}

/// The setting of a pipeline that an axis controls.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Target {
    namespace: Namespace,
    node_id: String,
    path: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Namespace {
    Operator,
    Fit,
    Control,
    Structural,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ConstraintForm {
    kind: String,
    refs: Vec<ReferenceForm>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ReferenceForm {
    axis: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    choice_index: Option<usize>,
}

impl Document {
    /// The rules on texts and targets, which a native space does not have. `status` refuses.
    fn check_texts(&self, status: Status) -> Result<()> {
        let mut targets = rustc_hash::FxHashSet::default();
        for AxisForm { name, domain, target, .. } in &self.axes {
            let refuse = |rule: String| {
                Err(Error::new(status, format!("{name:?}: in the JSON form, {rule}")))
            };
            let choices = domain.choices.iter().flatten().filter_map(Scalar::text);
            for text in target.path.iter().chain([name]).chain(choices) {
                if text.is_empty() || text.contains('\0') || !unicode_normalization::is_nfc(text) {
                    return refuse(format!(
                        "text must be non-empty, in NFC and without NUL, got {text:?}"
                    ));
                }
            }
            let (node, legal) =
                (&target.node_id, |c: char| c.is_ascii_alphanumeric() || "_.:-".contains(c));
            if !(1..=128).contains(&node.len()) || !node.chars().all(legal) {
                return refuse(format!(
                    "node_id must be 1 to 128 of A-Z a-z 0-9 _ . : -, got {node:?}"
                ));
            }
            if target.path.is_empty() || !targets.insert(target) {
                return refuse(format!(
                    "each axis needs a target of its own, got the path {:?}",
                    target.path
                ));
            }
        }
        Ok(())
    }
}
