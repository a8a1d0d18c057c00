import { Component, type ReactNode } from "react";

/** Keeps a fault in one view from blanking the rest of the page. */
export class Boundary extends Component<{ children: ReactNode }, { fault?: string }> {
  override state: { fault?: string } = {};

  static getDerivedStateFromError(error: unknown): { fault: string } {
    return { fault: String(error) };
  }

  override render(): ReactNode {
    if (this.state.fault === undefined) return this.props.children;
    return (
      <p className="note bad" role="alert">
        The console could not show this part. Reload the page, or read it with the command line. {this.state.fault}
      </p>
    );
  }
}
