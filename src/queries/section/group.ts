/** A member of a disjoint set. */
export class Group {
  private parent: this = this;

  /** The member that stands for the set. */
  get root(): this {
    let member: this = this.parent;
    while (member.parent !== member) member = member.parent = member.parent.parent;
    return (this.parent = member);
  }

  /** Merges the other's set into this one's. */
  absorb(other: this): void {
    other.root.parent = this.root;
  }

  /** Makes it a set of its own. All others of its set must do the same. */
  leave(): void {
    this.parent = this;
  }
}
