//! Typed parameters: one declaration gives a struct and the parameter list that fills it.

use std::{array, marker::PhantomData};

use super::{FromValue, Param, Value, Values};

/// Defines a struct whose fields are declared by parameters.
///
/// Each field has the form `name: Type = declaration`. The declaration is a [`Param`] for a scalar field, a
/// [`ParamGroup`] for a nested struct, or an array of groups for an array. The controls appear in field order.
///
/// `struct Name { .. }` implements [`Parameters`]. `struct Name(argument: Type) { .. }` instead gets an inherent
/// `declare(argument)`, for a group whose defaults differ between experiments.
macro_rules! define_parameters {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident { $($fields:tt)* }) => {
        $crate::playground::params::define_parameters!(@struct $(#[$meta])* $visibility $name { $($fields)* });

        impl $crate::playground::params::Parameters for $name {
            fn declare() -> $crate::playground::params::ParamGroup<Self> {
                $crate::playground::params::define_parameters!(@group $($fields)*)
            }
        }
    };
    ($(#[$meta:meta])* $visibility:vis struct $name:ident($($argument:ident: $type:ty),+) { $($fields:tt)* }) => {
        $crate::playground::params::define_parameters!(@struct $(#[$meta])* $visibility $name { $($fields)* });

        impl $name {
            /// Declares the parameter behind each field.
            pub fn declare($($argument: $type),+) -> $crate::playground::params::ParamGroup<Self> {
                $crate::playground::params::define_parameters!(@group $($fields)*)
            }
        }
    };
    (@struct $(#[$meta:meta])* $visibility:vis $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $type:ty = $declaration:expr,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, PartialEq)]
        $visibility struct $name {
            $($(#[$field_meta])* pub $field: $type,)+
        }

        impl $crate::playground::params::FromValues for $name {
            fn from_values(values: &mut dyn Iterator<Item = &$crate::playground::params::Value>) -> Self {
                Self { $($field: $crate::playground::params::FromValues::from_values(values),)+ }
            }
        }
    };
    (@group $($(#[$field_meta:meta])* $field:ident: $type:ty = $declaration:expr,)+) => {{
        let mut group = $crate::playground::params::ParamGroup::default();
        $(group.append($crate::playground::params::ParamGroup::<$type>::from($declaration));)+
        group
    }};
}

pub(crate) use define_parameters;

/// A struct of typed parameters, as `define_parameters!` generates it.
pub trait Parameters: FromValues + Clone + PartialEq {
    /// Declares the parameter behind each field.
    fn declare() -> ParamGroup<Self>;
}

/// A type that is built from the validated values of consecutive parameters.
pub trait FromValues {
    /// Consumes one value for each parameter of `Self`, in declaration order.
    fn from_values(values: &mut dyn Iterator<Item = &Value>) -> Self;
}

/// The parameters that fill a `T`, in field order. An experiment adapts a shared group with the `map_*` methods and
/// [`Self::without`], which panic if a key is not in the group.
pub struct ParamGroup<T> {
    entries: Vec<Entry>,
    target: PhantomData<T>,
}

struct Entry {
    param: Param,
    /// The experiment does not expose the parameter, so its field always holds the default.
    is_fixed: bool,
}

impl<T> ParamGroup<T> {
    /// Adds the parameters of the next field.
    pub(crate) fn append<Field>(&mut self, mut group: ParamGroup<Field>) {
        self.entries.append(&mut group.entries);
    }

    /// Applies `edit` to every parameter.
    pub fn map_all(mut self, edit: impl Fn(Param) -> Param) -> Self {
        for entry in &mut self.entries {
            entry.param = edit(entry.param.clone());
        }
        self
    }

    /// Applies `edit` to the parameter named `key`.
    pub fn map_one(mut self, key: &str, edit: impl FnOnce(Param) -> Param) -> Self {
        let entry = find_entry(&mut self.entries, key);
        entry.param = edit(entry.param.clone());
        self
    }

    /// Replaces the default of the parameter named `key`.
    pub fn with_default(mut self, key: &str, default: impl Into<Value>) -> Self {
        find_entry(&mut self.entries, key).param.default = default.into();
        self
    }

    /// Removes the parameters named `keys` from the list. Their fields hold their defaults.
    pub fn without(mut self, keys: &[&str]) -> Self {
        for key in keys {
            find_entry(&mut self.entries, key).is_fixed = true;
        }
        self
    }

    /// Returns the exposed parameters, without their conditions on parameters that are not exposed.
    pub fn into_params(self) -> Vec<Param> {
        collect_exposed_params(self.entries)
    }

    /// Builds the struct from `values`, which must hold a validated value for every exposed parameter.
    pub(super) fn read_values(&self, values: &Values) -> T
    where
        T: FromValues,
    {
        let mut ordered_values = self.entries.iter().map(|Entry { param, is_fixed }| match is_fixed {
            true => &param.default,
            false => &values[param.name],
        });
        T::from_values(&mut ordered_values)
    }
}

fn find_entry<'a>(entries: &'a mut [Entry], key: &str) -> &'a mut Entry {
    let entry = entries.iter_mut().find(|entry| entry.param.name == key);
    entry.unwrap_or_else(|| panic!("the group has no parameter {key}"))
}

fn collect_exposed_params(entries: Vec<Entry>) -> Vec<Param> {
    let mut params = Vec::from_iter(entries.into_iter().filter(|entry| !entry.is_fixed).map(|entry| entry.param));
    let keys = Vec::from_iter(params.iter().map(|param| param.name));
    for param in &mut params {
        param.conditions.retain(|condition| keys.contains(&condition.name));
    }
    params
}

impl<T> Default for ParamGroup<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), target: PhantomData }
    }
}

impl<T: FromValue> From<Param> for ParamGroup<T> {
    fn from(param: Param) -> Self {
        Self { entries: vec![Entry { param, is_fixed: false }], target: PhantomData }
    }
}

impl<T, const N: usize> From<[ParamGroup<T>; N]> for ParamGroup<[T; N]> {
    fn from(groups: [ParamGroup<T>; N]) -> Self {
        Self { entries: groups.into_iter().flat_map(|group| group.entries).collect(), target: PhantomData }
    }
}

impl<T: FromValue> FromValues for T {
    fn from_values(values: &mut dyn Iterator<Item = &Value>) -> Self {
        T::from_value(values.next().expect("each scalar field has a parameter"))
    }
}

impl<T: FromValues, const N: usize> FromValues for [T; N] {
    fn from_values(values: &mut dyn Iterator<Item = &Value>) -> Self {
        array::from_fn(|_| T::from_values(values))
    }
}
