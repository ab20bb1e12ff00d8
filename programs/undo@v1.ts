/** What `anyrt undo` runs. No other run has its effect. */

export function main(): Promise<unknown> {
  return effect("undo.apply");
}
