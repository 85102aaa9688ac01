import { createContext } from "preact";

/** True while the page shows step 0. Outputs cannot be exported then, since the file would pass for a result. */
export const IsUntrainedContext = createContext(false);

export const UNTRAINED_EXPORT_HINT = "Train first";
