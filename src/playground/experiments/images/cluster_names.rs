//! The user's names for the clusters.

use serde::Deserialize;

use super::experiment::ImagesExperiment;
use crate::{
    error::Result,
    playground::experiments::common::images::evaluation::{assign_clusters, encode_images, format_cluster_name},
};

/// In characters.
pub const MAX_NAME_LENGTH: usize = 40;

/// One entry of the parameter `names`.
#[derive(Deserialize)]
#[serde(untagged)]
enum NameEntry {
    /// Names the cluster whose index is that of the entry.
    ByIndex(String),
    /// Names the cluster that holds the image with this number. Another seed orders the clusters differently, so this
    /// is the form that the page writes.
    ByImage(String, usize),
}

impl ImagesExperiment {
    /// Returns the user's name for each cluster, or empty text. Names that fall into one cluster are joined.
    pub(super) fn list_cluster_titles(&self) -> Result<Vec<String>> {
        let text = &self.params.cluster_titles;
        let split_at_commas = |_| text.split(',').map(|name| NameEntry::ByIndex(name.into())).collect();
        let entries: Vec<NameEntry> = serde_json::from_str(text).unwrap_or_else(split_at_commas);

        let mut names = vec![Vec::new(); self.params.cluster_count];
        for (index, entry) in entries.iter().enumerate() {
            let (name, cluster) = match entry {
                NameEntry::ByIndex(name) => (name.trim(), index),
                NameEntry::ByImage(name, number) => (name.trim(), self.find_image_cluster(*number)?),
            };
            if let Some(cluster_names) = names.get_mut(cluster).filter(|_| !name.is_empty()) {
                cluster_names.push(name);
            }
        }
        Ok(names.iter().map(|names| format!("{:.MAX_NAME_LENGTH$}", names.join(" / "))).collect())
    }

    /// As [`Self::list_cluster_titles`], but an unnamed cluster gets a letter.
    pub(super) fn list_cluster_names(&self) -> Result<Vec<String>> {
        let titles = self.list_cluster_titles()?.into_iter().enumerate();
        Ok(titles.map(|(index, title)| if title.is_empty() { format_cluster_name(index) } else { title }).collect())
    }

    /// Returns the cluster of the image `number`, counted from 1. A preview may not have evaluated that image.
    fn find_image_cluster(&self, number: usize) -> Result<usize> {
        let (evaluation, position) = (self.evaluate_model()?, self.images.find_position(number.max(1)));
        if let Some(&cluster) = evaluation.clusters.get(position) {
            return Ok(cluster);
        }
        let embedding = encode_images(&evaluation.model, self.images.gather_images(&[position]).view())?;
        Ok(assign_clusters(&evaluation.model, &embedding)[0])
    }
}
