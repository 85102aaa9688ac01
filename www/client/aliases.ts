// The names that version 0.2 gave to public types. Existing programs import them.

export type { InputData as Datum, InputDataByName as Data, RequestedValues as Given } from "./inputs.ts";
export type {
  Animation as Film,
  ColourRole as Tone,
  ColumnSelector as Picker,
  InputKind as SlotKind,
  InputSpec as Slot,
  ParamKind as Kind,
  PointerTool as Hand,
  RasterView as Board,
  ReferenceMetric as Readout,
  SelectorColumn as PickerColumn,
  SelectorGroup as PickerGroup,
  SeriesStyle as Stroke,
} from "./wasm/bindings/core.js";
