//! Conversion of a run's back end, user inputs, asset loader and workers from JavaScript.

use std::rc::Rc;

use js_sys::{Function, Object, Promise, Uint8Array};
use tsify::Ts;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::{collect_defined_entries, image::JsImageCollection};
use crate::{
    backend::BackendChoice,
    data::ByteImage,
    error::{BoxedFuture, Error, Result},
    playground::{
        inputs::{InputData, UserInputs},
        spec::{RunOptions, WorkerPool},
    },
};

#[wasm_bindgen]
extern "C" {
    /// Any object that is passed as an image. Its properties are validated after they are read.
    type ImageLike;

    #[wasm_bindgen(method, getter)]
    fn width(this: &ImageLike) -> JsValue;

    #[wasm_bindgen(method, getter)]
    fn height(this: &ImageLike) -> JsValue;

    #[wasm_bindgen(method, getter)]
    fn data(this: &ImageLike) -> JsValue;

    #[wasm_bindgen(method, getter)]
    fn names(this: &ImageLike) -> JsValue;
}

/// `fetch_asset` takes an asset's name and returns a promise of its bytes. `send_message` is a [`WorkerPool`].
pub fn to_run_options(
    backend: Ts<BackendChoice>,
    user_inputs: &Object,
    fetch_asset: Function,
    send_message: Option<Function>,
) -> Result<RunOptions> {
    let backend = backend.to_rust().map_err(|_| Error::InvalidParameter {
        name: "backend".into(),
        expected: "one of auto, cpu, gpu".into(),
        actual: format!("\"{:.40}\"", JsValue::from(backend).as_string().unwrap_or_default()),
    })?;
    let load_asset = move |name: &'static str| -> BoxedFuture<'static, Vec<u8>> {
        let promise = fetch_asset.call1(&JsValue::NULL, &name.into()).map(|promise| Promise::resolve(&promise));
        Box::pin(async move {
            let to_error = |error: JsValue| Error::AssetLoadFailed {
                name,
                reason: error.dyn_ref::<js_sys::Error>().map(|error| error.message().into()).unwrap_or_default(),
            };
            let bytes = JsFuture::from(promise.map_err(to_error)?).await.map_err(to_error)?;
            Ok(Uint8Array::new(&bytes).to_vec())
        })
    };
    let worker_pool = send_message.map(to_worker_pool);
    Ok(RunOptions { backend, user_inputs: to_user_inputs(user_inputs)?, load_asset: Rc::new(load_asset), worker_pool })
}

fn to_worker_pool(send_message: Function) -> WorkerPool {
    Rc::new(move |worker_index, message| {
        let promise = send_message.call2(&JsValue::NULL, &worker_index.into(), &Uint8Array::from(message));
        // Converted before it is awaited, so that a rejection is never unhandled.
        let reply = promise.ok().map(|promise| JsFuture::from(Promise::resolve(&promise)));
        Box::pin(async { Some(Uint8Array::new(&reply?.await.ok()?).to_vec()) })
    })
}

/// Converts an object whose values are strings, `{ width, height, data }` images, or collections of images.
pub fn to_user_inputs(object: &Object) -> Result<UserInputs> {
    let mut user_inputs = UserInputs::default();
    for (name, value) in collect_defined_entries(object) {
        let input = match value.as_string() {
            Some(text) => InputData::Text(text),
            None if value.is_object() && !value.unchecked_ref::<ImageLike>().names().is_undefined() => {
                InputData::ImageCollection(Rc::new(JsImageCollection::read_collection(&name, value)?))
            }
            None => InputData::Image(to_image(&name, value)?),
        };
        user_inputs.0.insert(name, input);
    }
    Ok(user_inputs)
}

fn to_image(name: &str, value: JsValue) -> Result<ByteImage> {
    let image: &ImageLike = value.unchecked_ref();
    if value.is_object()
        && let (Some(width), Some(height)) = (image.width().as_f64(), image.height().as_f64())
        && let Ok(pixels) = image.data().dyn_into::<Uint8Array>()
    {
        return ByteImage::new(width as usize, height as usize, pixels.to_vec());
    }
    Err(Error::InvalidInput(format!("\"{name:.40}\" is neither text nor {{ width, height, data }} with byte data")))
}
