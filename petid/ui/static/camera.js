// The camera of a file box. It is never mirrored: a mirrored nose is another nose.

export class Camera {
  #stream;

  constructor(view) {
    this.view = view;
    this.video = view.querySelector("video");
  }

  async open() {
    const video = { facingMode: "environment", width: { ideal: 1920 } };
    this.close();
    this.video.srcObject = this.#stream = await navigator.mediaDevices.getUserMedia({ video });
    await this.video.play();
    this.view.hidden = false;
  }

  close() {
    this.#stream?.getTracks().forEach((track) => track.stop());
    this.view.hidden = true;
  }

  async shot() {
    const canvas = new OffscreenCanvas(this.video.videoWidth, this.video.videoHeight);
    canvas.getContext("2d").drawImage(this.video, 0, 0);
    const picture = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.95 });
    const moment = new Date().toISOString().slice(0, 19).replace(/\D/g, "");
    return new File([picture], `camera-${moment}.jpg`);
  }
}
