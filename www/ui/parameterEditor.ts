import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Param, Run, Value } from "../client/index.ts";
import type { ParamValues } from "../state/parameters.ts";

/** The text with which the formula editor starts, and the values of other parameters that go with it. */
export interface FormulaStart {
  text: string;
  values: ParamValues;
}

interface ParameterEditor {
  params: Param[];
  values: ParamValues;
  setValues(changes: ParamValues): void;
  /** As `TrainingController.queryRun`. Absent in a preview, and while rewound, when each query would train anew. */
  queryRun?<T>(query: (run: Run) => Promise<T>): Promise<T | undefined>;
  /** Opens the editor of the formula parameter `name`, and applies `start` if it is given. */
  openFormulaEditor?(name: string, start?: FormulaStart): void;
}

/** Lets controls and views read and change the experiment's parameters, and query its run. */
export const ParameterEditorContext = createContext<ParameterEditor>({
  params: [],
  values: {},
  setValues() {},
});

export function useParameterEditor() {
  const editor = useContext(ParameterEditorContext);
  return { ...editor, setValue: (name: string, value: Value) => editor.setValues({ [name]: value }) };
}
