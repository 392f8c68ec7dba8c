import { Component, type ReactNode } from "react";
import { Button, Notice } from "../theme";

/** Keeps a fault in one pane from taking the others, and the user's text, off the screen. */
export class Boundary extends Component<{ children: ReactNode }, { fault: string | null }> {
  state = { fault: null };

  static getDerivedStateFromError(error: unknown) {
    return { fault: String(error) };
  }

  render() {
    if (this.state.fault === null) return this.props.children;
    return (
      <Notice text="halfarrow has a bug in this pane; your text is untouched" help={this.state.fault}>
        <Button onClick={() => this.setState({ fault: null })}>Try again</Button>
      </Notice>
    );
  }
}
