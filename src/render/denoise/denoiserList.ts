import type { View } from "../gbuffer/view.js";
import { Denoiser, type DenoiserHost } from "./denoiser.js";

/** A view's denoisers for an effect that has several layers. Each is made when it is first asked for. */
export class DenoiserList {
  private readonly denoisers: Denoiser[] = [];

  constructor(
    private readonly host: DenoiserHost,
    private readonly view: View,
  ) {}

  at(index: number): Denoiser {
    return (this.denoisers[index] ??= new Denoiser(this.host, this.view));
  }

  dispose(): void {
    this.denoisers.forEach((denoiser) => denoiser.dispose());
  }
}
