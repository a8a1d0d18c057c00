import { type ReactNode, useEffect } from "react";

interface Titled {
  title: string;
  /** Stands under the title. */
  about?: ReactNode;
  /** Stands across from the title. */
  aside?: ReactNode;
  children?: ReactNode;
}

function Heading({ as: Tag, title, about, aside }: Titled & { as: "h1" | "h2" }): ReactNode {
  return (
    <div className="heading">
      <div>
        <Tag>{title}</Tag>
        {about && <p className="muted">{about}</p>}
      </div>
      {aside && <div className="row">{aside}</div>}
    </div>
  );
}

export function Page({ narrow, children, ...heading }: Titled & { narrow?: boolean }): ReactNode {
  useEffect(() => {
    document.title = `${heading.title} · runassay`;
  }, [heading.title]);
  return (
    <div className={narrow ? "page narrow" : "page"}>
      <Heading as="h1" {...heading} />
      {children}
    </div>
  );
}

export function Section({ children, ...heading }: Titled): ReactNode {
  return (
    <section className="stack" aria-label={heading.title}>
      <Heading as="h2" {...heading} />
      {children}
    </section>
  );
}

/** Says that nothing is here, and what to do first. */
export function Empty({ title, children }: Titled): ReactNode {
  return (
    <div className="empty stack">
      <strong>{title}</strong>
      {children}
    </div>
  );
}
