//! The user's names for frames, as the parameter `names` holds them.

use std::collections::BTreeMap;

use super::frames::Frames;
use crate::playground::views::FrameName;

/// In characters.
const MAX_NAME_LENGTH: usize = 40;

/// Parses a JSON object of names by key, and returns them in time order, or else a warning.
///
/// A key is a frame's number, from 1. If `@` and a checksum follow, the name belongs to the frame with those pixels
/// wherever it is now, and is ignored if there is none. So a name never moves to another object when the clips change.
pub fn parse_frame_names(text: &str, frames: &Frames) -> Result<Vec<FrameName>, String> {
    let checksums = &frames.checksums;
    let entries: BTreeMap<String, String> = serde_json::from_str(if text.is_empty() { "{}" } else { text })
        .map_err(|_| r#"The frame names must be a JSON object, such as {"12": "mug", "300": "key"}."#)?;
    let mut names = BTreeMap::new();
    for (key, name) in entries {
        let create_warning = || format!("“{key:.40}” is not the number of a frame, from 1 to {}.", checksums.len());
        let (number, checksum) = key.split_once('@').map_or((&*key, None), |(number, rest)| (number, Some(rest)));
        let stated_index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let stated_index = stated_index.filter(|&index| index < checksums.len());
        let index = match checksum.map(str::parse::<u32>) {
            Some(Ok(checksum)) => {
                stated_index.into_iter().chain(0..checksums.len()).find(|&index| checksums[index] == checksum)
            }
            Some(Err(_)) => return Err(create_warning()),
            None => Some(stated_index.ok_or_else(create_warning)?),
        };
        let name = format!("{:.MAX_NAME_LENGTH$}", name.trim());
        if let Some(index) = index.filter(|_| !name.is_empty()) {
            names.insert(index, FrameName { key, index, name });
        }
    }
    Ok(names.into_values().collect())
}

/// Returns the text that gives the frame at each index its name.
pub fn format_frame_names<'a>(names: impl Iterator<Item = (usize, &'a String)>, frames: &Frames) -> String {
    let entries = names.map(|(index, name)| (format!("{}@{}", index + 1, frames.checksums[index]), name));
    serde_json::to_string(&BTreeMap::from_iter(entries)).expect("they are strings")
}

/// Returns the distinct names, in order of first use.
pub fn list_distinct_names(frame_names: &[FrameName]) -> Vec<String> {
    let is_first_use =
        |&(rank, frame): &(usize, &FrameName)| frame_names[..rank].iter().all(|other| other.name != frame.name);
    frame_names.iter().enumerate().filter(is_first_use).map(|(_, frame)| frame.name.clone()).collect()
}
