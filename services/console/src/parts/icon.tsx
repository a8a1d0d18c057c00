import type { ReactNode } from "react";

const paths = {
  check: "m3 8.5 3.2 3.2L13 4.5",
  cross: "m4 4 8 8M12 4l-8 8",
  query: "M5.5 5.7a2.6 2.6 0 1 1 3.6 2.4C8.4 8.4 8 8.9 8 9.8M8 13v.01",
  dash: "M4 8h8",
  dot: "M8 6a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2m0 3v3l2 1.5",
  spinner: "M14 8a6 6 0 1 1-6-6",
  alert: "M8 3v6m0 4v.01",
  arrow: "M2.5 8h11M9 3.5 13.5 8 9 12.5",
  upload: "M8 10.5v-8M4.5 6 8 2.5 11.5 6M2.5 11v2.5h11V11",
  contrast: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12m0-9h4.5M8 8h6m-6 3h4.5",
};
export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className={`icon ${name}`} viewBox="0 0 16 16" aria-hidden>
      <path d={paths[name]} />
    </svg>
  );
}
