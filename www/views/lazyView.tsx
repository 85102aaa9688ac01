import type { ComponentType } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formatError } from "../common/errors.ts";
import { ErrorList } from "../ui/ErrorList.tsx";

/** Returns a component that calls `importView` when it first mounts, and then renders the imported component. */
export function createLazyView<Props extends object>(
  importView: () => Promise<ComponentType<Props>>,
): ComponentType<Props> {
  let View: ComponentType<Props> | undefined;
  return function LazyView(props) {
    const [errors, setErrors] = useState<string[]>([]);
    useEffect(() => {
      importView().then(
        (importedView) => {
          View = importedView;
          // The new array also causes a render.
          setErrors([]);
        },
        (error) => setErrors([`This panel could not be loaded. ${formatError(error)}`]),
      );
    }, []);
    if (View) return <View {...props} />;
    return errors.length > 0 ? <ErrorList messages={errors} /> : <div class="view-placeholder" />;
  };
}
