// Scores the clusters of pictures against the names of their directories.
import type { ClusterScores, Model } from "../../www/client/index.ts";
import { runOperation } from "../../www/client/operations.ts";
import type { ViewEmbeddings } from "./embeddings.ts";
import { selectExamples } from "./missingValues.ts";
import type { Source } from "./source.ts";

/** With fewer pictures than this in the mean class, the names are not taken for classes. */
const MIN_MEAN_CLASS_SIZE = 4;

/** Returns `undefined` unless the model has clusters and `source` has at least two classes. */
export async function scoreClusters(
  { config: { clusterCount } }: Model,
  { views, classIndices = [] }: Source,
  { clusters }: ViewEmbeddings,
): Promise<ClusterScores | undefined> {
  const indices = [...classIndices.keys()].filter((index) => classIndices[index] >= 0);
  const classCount = new Set(indices.map((index) => classIndices[index])).size;
  if (!clusters || !clusterCount || classCount < 2 || indices.length < MIN_MEAN_CLASS_SIZE * classCount)
    return undefined;
  return runOperation("scoreClusters", {
    images: selectExamples(views[0].array, indices),
    clusterCount,
    clusterIndices: indices.map((index) => clusters[index]),
    classIndices: indices.map((index) => classIndices[index]),
  });
}
