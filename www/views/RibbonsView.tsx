import { Fragment } from "preact";
import type { Ribbons } from "../client/index.ts";
import { getChipColour } from "./colours.ts";
import "./ribbons.css";

/** Aligned sequences, with one row each and one column per time step. They wrap together, in blocks. */
export function RibbonsView({ ribbons: { rows, columns: columnCount }, title }: { ribbons: Ribbons; title: string }) {
  const [[, firstSequence]] = rows;
  const blockCount = Math.ceil(firstSequence.length / columnCount);
  return (
    <div class="ribbons" role="img" aria-label={`${title}: ${rows.map(([label]) => label).join(", ")}`}>
      {Array.from({ length: blockCount }, (_, blockIndex) => (
        <div key={blockIndex} style={{ "--column-count": columnCount }}>
          {rows.map(([label, chips]) => (
            <Fragment key={label}>
              <small>{label}</small>
              {chips.slice(blockIndex * columnCount, (blockIndex + 1) * columnCount).map((chip, index) => (
                <span key={index} style={{ background: getChipColour(chip) }}>
                  {chip.text}
                </span>
              ))}
            </Fragment>
          ))}
        </div>
      ))}
    </div>
  );
}
