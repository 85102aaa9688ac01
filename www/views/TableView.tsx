import type { Cell, Table } from "../client/index.ts";
import { useParameterEditor } from "../ui/parameterEditor.ts";
import "./table.css";

/** A table of results. A cell may also give, in brackets, the value that the paper published. */
export function TableView({ table: { head: headings, rows }, title }: { table: Table; title: string }) {
  const { setValues } = useParameterEditor();
  const hasPublishedValues = rows.flat().some(({ published }) => published);
  const renderRowHeading = ({ text, action }: Cell) =>
    action ? (
      <button type="button" title={text} aria-pressed={action.isSelected} onClick={() => setValues(action.values)}>
        {text}
      </button>
    ) : (
      text
    );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table scrolls, and a keyboard must be able to scroll it
    <section class="table" tabIndex={0} aria-label={title}>
      <table>
        {hasPublishedValues && (
          <caption>
            <b>Live</b> <span class="published">(published)</span>
          </caption>
        )}
        <thead>
          <tr>
            {headings.map((heading, index) =>
              heading ? (
                <th key={index} scope="col">
                  {heading}
                </th>
              ) : (
                <td key={index} />
              ),
            )}
          </tr>
        </thead>
        <tbody>
          {rows.map(([rowHeading, ...cells], rowIndex) => (
            <tr key={rowIndex}>
              <th scope="row">{rowHeading && renderRowHeading(rowHeading)}</th>
              {cells.map(({ text, published, bar }, columnIndex) => (
                <td key={columnIndex} class={bar === undefined ? undefined : "bar"} style={{ "--bar-length": bar }}>
                  {published ? <b>{text}</b> : text} {published && <span class="published">({published})</span>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
