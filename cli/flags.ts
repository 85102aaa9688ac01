// Parses the flags and assignments of a command.
import { type ParseArgsConfig, parseArgs } from "node:util";

/** Joins a flag to a value that starts with one minus sign, such as -999, which `parseArgs` would reject. */
function joinNegativeValues({ args = [], options }: ParseArgsConfig): string[] {
  const takesValue = (flag = "") => flag.startsWith("--") && options?.[flag.slice(2)]?.type === "string";
  const isJoined = (index: number) => /^-[^-]/.test(args[index] ?? "") && takesValue(args[index - 1]);
  return args.flatMap((arg, index) => (isJoined(index) ? [] : isJoined(index + 1) ? `${arg}=${args[index + 1]}` : arg));
}

/** As `parseArgs`, but throws if a flag that is not `multiple` is repeated, instead of keeping only its last value. */
export function parseFlags<Config extends ParseArgsConfig>(givenConfig: Config) {
  const config: Config = { ...givenConfig, args: joinNegativeValues(givenConfig) };
  const seenNames = new Set<string>();
  for (const token of parseArgs({ ...(config as ParseArgsConfig), tokens: true }).tokens) {
    if (token.kind !== "option" || config.options?.[token.name].multiple) continue;
    if (seenNames.has(token.name)) throw new Error(`--${token.name} is given more than once.`);
    seenNames.add(token.name);
  }
  return parseArgs(config);
}

/** Parses `assignments` of the form `NAME=VALUE`. Throws if one is malformed, or if a name is repeated. */
export function parseAssignments(assignments: string[]): Record<string, string> {
  const values = new Map<string, string>();
  for (const assignment of assignments) {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
    if (!name) throw new Error(`"${assignment}" should be NAME=VALUE.`);
    if (values.has(name)) throw new Error(`"${name}" is given more than once.`);
    values.set(name, value);
  }
  return Object.fromEntries(values);
}
