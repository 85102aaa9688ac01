// Entry point of a worker that decodes the user's pictures.

import { expose } from "comlink";
import { decodeSquare } from "./decodeSquare.ts";

expose({ decodeSquare });
