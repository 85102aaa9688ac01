//! The operations of the benchmark page. Their code is in the chunk `gpu`, which the model API need not download.

use serde::Deserialize;
use tsify::Tsify;

use crate::{
    error::{BoxedFuture, Result},
    lazy_load::load_on_demand,
    playground::benchmark::{self, BackendComparison, BenchmarkPlan},
};

#[derive(Deserialize, Tsify)]
pub struct PlanRequest {}

#[derive(Deserialize, Tsify)]
pub struct ComparisonRequest {
    /// The name of a workload of the plan.
    workload: String,
}

pub async fn plan_benchmark(_: PlanRequest) -> Result<BenchmarkPlan> {
    type PlanFn = fn() -> BoxedFuture<'static, BenchmarkPlan>;
    load_on_demand!(gpu, || Box::pin(benchmark::plan_benchmark()), PlanFn).await?().await
}

pub async fn compare_backends(request: ComparisonRequest) -> Result<BackendComparison> {
    type CompareFn = for<'a> fn(&'a str) -> BoxedFuture<'a, BackendComparison>;
    load_on_demand!(gpu, |name| Box::pin(benchmark::compare_backends(name)), CompareFn).await?(&request.workload).await
}
