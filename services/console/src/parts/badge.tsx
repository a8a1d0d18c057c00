import type { ReactNode } from "react";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "good" | "bad" | "doubt" | "busy" | "plain";

export function Badge(props: { tone?: Tone; icon?: IconName; children: ReactNode }): ReactNode {
  return (
    <span className={`badge ${props.tone ?? "plain"}`}>
      {props.icon && <Icon name={props.icon} />}
      {props.children}
    </span>
  );
}
