//! Code that the site fetches only when it is needed.

/// Returns a future of `$function` as the function pointer type `$pointer_type`.
///
/// With the feature `parts`, the build moves the code that only `$function` needs out of the main wasm module into the
/// chunk `$chunk`, which this fetches. Otherwise the future is ready at once.
macro_rules! load_on_demand {
    ($chunk:ident, $function:expr, $pointer_type:ty) => {{
        #[cfg(feature = "parts")]
        #[wasm_split_helpers::wasm_split($chunk, fallible)]
        fn load_function() -> std::result::Result<$pointer_type, wasm_split_helpers::SplitLoaderError> {
            Ok($function)
        }
        #[cfg(not(feature = "parts"))]
        async fn load_function() -> std::result::Result<$pointer_type, ()> {
            Ok($function)
        }
        async { load_function().await.map_err(|_| $crate::error::Error::ModuleLoadFailed) }
    }};
}

pub(crate) use load_on_demand;
