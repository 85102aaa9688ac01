import { useParameterEditor } from "../ui/parameterEditor.ts";

interface SelectionParams {
  selectionParam?: string;
  clearedParam?: string;
}

/** Returns a function that makes the image with a given number the query, in place of any drawing. */
export function useImageSelection({ selectionParam, clearedParam }: SelectionParams) {
  const { setValues } = useParameterEditor();
  return (imageNumber: number) => {
    if (selectionParam) setValues({ [selectionParam]: imageNumber, ...(clearedParam && { [clearedParam]: "" }) });
  };
}
