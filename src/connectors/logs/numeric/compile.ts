let compiled = 0;

/**
 * Makes a function from text, or gives nothing where that is forbidden. Code that spells out its members' names is
 * several times faster than code that looks them up. Users' names must go into the text through `JSON.stringify`.
 */
export function compile<Made>(parameters: string, body: string): Made | undefined {
  try {
    // The number defeats V8's cache, so that each function is tuned to the objects that it alone sees.
    return new Function(parameters, `"use strict"; ${body} // ${compiled++}`) as Made;
  } catch {
    return undefined;
  }
}
