import type { ReactNode } from "react";
import type { LogEntry } from "../../src/editor/protocol.ts";
import { clockTime } from "../format.ts";

const ICONS = {
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  close: "M4 4l8 8M12 4l-8 8",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  tidy: "M1.5 6h4v4h-4zM10.5 2h4v4h-4zM10.5 10h4v4h-4zM5.5 8H8M10.5 4H8v8h2.5",
  undo: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 010 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 000 7h3",
  source: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  theme: "M8 2a6 6 0 100 12A6 6 0 008 2v12M8 5h5M8 8h6M8 11h5",
  play: "M4.5 3l8.5 5-8.5 5z",
  stop: "M4 4h8v8H4z",
} as const;

export function Icon({ name }: { name: keyof typeof ICONS }): ReactNode {
  return (
    <svg className={`icon ${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  readonly icon: keyof typeof ICONS;
  readonly label: string;
  readonly disabled?: boolean;
  readonly pressed?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, disabled, pressed, onClick }: IconButtonProps): ReactNode {
  return (
    <button
      type="button"
      className="plain"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

/** Operators' summaries and hints put code between backticks. */
export function Prose({ text = "" }: { text: string | undefined }): ReactNode {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function Empty({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="section" aria-label={title}>
      <h3>
        {title}
        {aside && <span>{aside}</span>}
      </h3>
      {children}
    </section>
  );
}

export function Tile({
  label,
  value,
  tone,
}: {
  label: string;
  value: string;
  tone?: "good" | "bad";
}): ReactNode {
  return (
    <div className={`tile ${tone ?? ""}`}>
      <strong>{value}</strong>
      {label}
    </div>
  );
}

/** Newest first. */
export function Entries({
  entries,
  otherwise,
}: {
  entries: readonly LogEntry[];
  otherwise: string;
}): ReactNode {
  if (entries.length === 0) return <p className="hint">{otherwise}</p>;
  return (
    <ul className="entries">
      {entries.toReversed().map(({ at, kind, node, message }, index) => (
        <li key={index} className={kind}>
          <time>{clockTime(at)}</time>
          <span>
            {node && <b>{node} </b>}
            {message}
          </span>
        </li>
      ))}
    </ul>
  );
}
