//! One export for the model API, the command line's file readers and the benchmark page.
//!
//! The code of an export is always in the main wasm module. An operation, with the conversion of its request and its
//! response, is wholly in the chunk `models`. They share it, because each further chunk divides the code that chunks have
//! in common into more files. Operations keep no state between calls.

use std::pin::Pin;

use wasm_bindgen::prelude::*;

#[cfg(feature = "gpu")]
use super::backend_comparison::{self, ComparisonRequest, PlanRequest};
use super::{
    array::{CoreArray, FileBytes},
    file_readers::{
        self, ArrayColumnRequest, ClusterScoreRequest, ParsedTable, RowLabelRequest, RowLabels, TableRequest,
        ViewIndices,
    },
    image::{self, CropRequest},
    model::{
        self, ClusterIndices, EncodeRequest, FitRequest, FitResponse, FrameRecognitions, ModelDescription,
        NamingRequest, NamingResponse,
    },
    to_js,
};
#[cfg(feature = "gpu")]
use crate::playground::benchmark::{BackendComparison, BenchmarkPlan};
use crate::{evaluation::ClusterScores, lazy_load::load_on_demand};

type ResponseFuture = Pin<Box<dyn Future<Output = Result<JsValue, JsError>>>>;

/// Lists the operations, as `name(Request) -> Response = async function`. Generates `dispatch_operation` and the
/// TypeScript interface `Operations`.
macro_rules! define_operations {
    ($($(#[$attribute:meta])* $name:ident($request:ident) -> $response:ident = $function:path,)*) => {
        #[wasm_bindgen(typescript_custom_section)]
        const OPERATIONS_TYPE: &str = concat!(
            "export interface Operations {\n",
            $(stringify!($name), ": { request: ", stringify!($request), "; response: ", stringify!($response), " };\n",)*
            "}"
        );

        fn dispatch_operation(name: String, request: JsValue) -> ResponseFuture {
            Box::pin(async move {
                match &*name {
                    $($(#[$attribute])* stringify!($name) => {
                        let request: $request = serde_wasm_bindgen::from_value(request)?;
                        let response: $response = $function(request).await?;
                        to_js(&response)
                    })*
                    _ => Err(JsError::new(&format!("There is no operation \"{name:.40}\"."))),
                }
            })
        }
    };
}

define_operations! {
    fitModel(FitRequest) -> FitResponse = model::fit_model,
    describeModel(FileBytes) -> ModelDescription = model::describe_model,
    encodeBatch(EncodeRequest) -> CoreArray = model::encode_batch,
    assignClusters(EncodeRequest) -> ClusterIndices = model::assign_clusters,
    nameFrames(NamingRequest) -> NamingResponse = model::name_frames,
    recogniseFrames(EncodeRequest) -> FrameRecognitions = model::recognise_frames,
    readTable(TableRequest) -> ParsedTable = file_readers::read_table,
    formatRowLabels(RowLabelRequest) -> RowLabels = file_readers::format_row_labels,
    selectArrayColumns(ArrayColumnRequest) -> ViewIndices = file_readers::select_array_columns,
    cropToSquares(CropRequest) -> CoreArray = image::crop_to_squares,
    readNpy(FileBytes) -> CoreArray = file_readers::read_npy,
    writeNpy(CoreArray) -> FileBytes = file_readers::write_npy,
    scoreClusters(ClusterScoreRequest) -> ClusterScores = file_readers::score_clusters,
    #[cfg(feature = "gpu")]
    planBenchmark(PlanRequest) -> BenchmarkPlan = backend_comparison::plan_benchmark,
    #[cfg(feature = "gpu")]
    compareBackends(ComparisonRequest) -> BackendComparison = backend_comparison::compare_backends,
}

/// Runs the operation `name`, after fetching its code if necessary. `Operations` gives the types.
#[wasm_bindgen(js_name = runOperation)]
pub async fn run_operation(name: String, request: JsValue) -> Result<JsValue, JsError> {
    load_on_demand!(models, dispatch_operation, fn(String, JsValue) -> ResponseFuture).await?(name, request).await
}
