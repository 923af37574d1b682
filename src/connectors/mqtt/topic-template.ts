import { pathReader } from "../../core/value-path.ts";
import { topicMistake } from "./topics.ts";

const PLACEHOLDER = /\{([\p{L}\p{N}_][\p{L}\p{N}_.[\]-]*)\}/u;

type Part = (value: unknown, key: string | undefined) => string;

const keyPart: Part = (_value, key) => {
  if (key === undefined) throw new Error("the topic has {key}, and this object has no key");
  return key;
};

/** A member comes from outside, so it may fill its level and do no more. */
function memberPart(path: string, isFirst: boolean): Part {
  const read = pathReader(path);
  return (value) => {
    const member = read(value);
    if (!["string", "number", "boolean", "bigint"].includes(typeof member) || member === "")
      throw new Error(`the topic has {${path}}, and this value has no text or number there`);
    const text = String(member);
    if (/[/+#]/.test(text) || (isFirst && text.startsWith("$"))) {
      const shown = JSON.stringify(text.slice(0, 60));
      throw new Error(`{${path}} is ${shown}, and a member cannot put /, +, # or a leading $ in a topic`);
    }
    return text;
  };
}

/** Gives what fills in `{key}` and the value's members, and throws where the result is no topic. */
export function compileTopic(template: string): Part {
  const pieces = template.split(PLACEHOLDER);
  if (pieces.length === 1) return () => template;
  const parts = pieces.map((piece, index): Part => {
    if (index % 2 === 0) return () => piece;
    return piece === "key" ? keyPart : memberPart(piece, index === 1 && pieces[0] === "");
  });
  return (value, key) => {
    const topic = parts.map((part) => part(value, key)).join("");
    const mistake = topicMistake(topic);
    if (mistake) throw new Error(mistake);
    return topic;
  };
}
