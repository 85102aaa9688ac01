import { Fragment } from "preact";
import { useState } from "preact/hooks";
import type { FormulaReference } from "../../client/index.ts";

/** The whole language on one screen. Pointing at a name, or focusing it, shows its description. */
export function LanguageReference({ reference }: { reference: FormulaReference }) {
  const { batchSize, outputSize, variables, functions, functionGroups } = reference;
  const [entry, setEntry] = useState<{ name: string; parameters?: string; description: string }>();
  const groupStarts = functionGroups.map(([, firstName]) => functions.findIndex(({ name }) => name === firstName));
  const groups = [
    { title: "Variables", entries: variables },
    ...functionGroups.map(([title], index) => ({
      title,
      entries: functions.slice(groupStarts[index], groupStarts[index + 1]),
    })),
  ];
  return (
    <section class="language-reference" aria-label="Reference">
      <p>
        Write NumPy. Each line assigns a name, and the last is the loss: a scalar, to be minimised. <code>a</code> and{" "}
        <code>b</code> are the outputs for two views, <code>{`[n, d] = [${batchSize}, ${outputSize}]`}</code>.
      </p>
      <dl>
        <dt>Syntax</dt>
        <dd>
          <code>{"+ - * / ** @ < ==  x.T  x[:, :2]  x.mean(0)  # comment"}</code>
        </dd>
        {groups.map(({ title, entries }) => (
          <Fragment key={title}>
            <dt>{title}</dt>
            <dd>
              {entries.map((item) => (
                <button
                  key={item.name}
                  type="button"
                  aria-describedby={item === entry ? "reference-entry" : undefined}
                  onPointerEnter={() => setEntry(item)}
                  onFocus={() => setEntry(item)}
                >
                  {item.name}
                </button>
              ))}
            </dd>
          </Fragment>
        ))}
      </dl>
      <p id="reference-entry">
        {entry && <code>{entry.parameters ? `${entry.name}(${entry.parameters})` : entry.name}</code>}
        {entry?.description ?? "Point at a name to see what it does. In the text, Ctrl+Space lists the names."}
      </p>
    </section>
  );
}
