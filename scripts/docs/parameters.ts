// Formats docs/parameters.md.
import type { ExperimentInfo, Value } from "../../www/client/index.ts";
import { formatTable } from "./markdown.ts";

type Parameter = ExperimentInfo["params"][number];

/** Every experiment has these, so only the introduction describes them. */
const COMMON_PARAMETERS = ["seed", "preset"];

const INTRODUCTION = `# Parameters

\`npm run reference\` writes this page from the experiments' parameter declarations. The same names work in links, in
\`createRun\` and on the command line. Every experiment also takes \`seed\` (0 to 4294967295, by default 1) and \`preset\`.
A test parameter changes the test input and keeps the trained weights. Any other parameter starts a new run.

Pen strokes are separated by full stops. Each is its ink value and then x and y for each point, one digit of URL-safe
base 64 apiece.`;

const formatValue = (value: Value) => (value === "" ? "empty" : `\`${value}\``);
const escapeCell = (text: string) => text.replaceAll("|", "\\|");

function formatAllowedValues(parameter: Parameter): string {
  switch (parameter.kind) {
    case "integer":
      return `integer, ${parameter.min} to ${parameter.max} ${parameter.unit}`.trim();
    case "number":
      return `${parameter.min} to ${parameter.max} ${parameter.unit}`.trim();
    case "choice":
      return parameter.choices.map(formatValue).join(", ");
    case "switch":
      return "`true`, `false`";
    case "bits":
      return `${parameter.length} zeros and ones`;
    case "text":
      return `text, up to ${parameter.longest} characters`;
    case "formula":
      return "a [formula](formulas.md)";
    default:
      return "pen strokes";
  }
}

function formatDefault(parameter: Parameter): string {
  if (parameter.follows) return `as \`${parameter.follows}\``;
  if (parameter.kind === "bits" && !String(parameter.default).includes("1")) return "all zeros";
  return formatValue(parameter.default);
}

function formatParameterRow(parameter: Parameter): string[] {
  const { name, help, effect, conditions } = parameter;
  const conditionText = conditions
    .map(
      ({ name, values, isNegated }) =>
        `\`${name}\` is ${isNegated ? "not " : ""}${values.map(formatValue).join(" or ")}`,
    )
    .join(" and ");
  return [
    `\`${name}\`${effect === "test" ? " (test)" : ""}`,
    formatAllowedValues(parameter),
    formatDefault(parameter),
    escapeCell(conditionText ? `${help} Used when ${conditionText}.` : help),
  ];
}

function formatPresetRow({
  name,
  help,
  control: isControl,
  values,
}: ExperimentInfo["presetDetails"][number]): string[] {
  const assignments = Object.entries(values).map(([key, value]) => formatValue(`${key}=${value}`));
  return [`\`${name}\`${isControl ? " (control)" : ""}`, assignments.join(" "), escapeCell(help)];
}

function formatSection({ id, title, params, presetDetails, slots }: ExperimentInfo): string {
  const ownParameters = params.filter(({ name }) => !COMMON_PARAMETERS.includes(name));
  return [
    `## ${title} (\`${id}\`)`,
    formatTable(["Parameter", "Values", "Default", "Meaning"], ownParameters.map(formatParameterRow)),
    // The first preset is the default, which sets nothing.
    formatTable(["Preset", "Sets", "Shows"], presetDetails.slice(1).map(formatPresetRow)),
    ...slots.map(({ name, kind, help }) => `Data \`${name}\` (${kind}): ${help}`),
  ].join("\n\n");
}

export function formatParametersPage(catalogue: ExperimentInfo[]): string {
  return `${[INTRODUCTION, ...catalogue.map(formatSection)].join("\n\n")}\n`;
}
