#!/bin/sh
# Makes the clips here, which OpenCV cannot write. Each has 60 frames; the 29th alone is sharp.
film() {
  ffmpeg -v error -y -f lavfi -i "testsrc2=size=128x72:rate=12:duration=5,gblur=sigma=4:enable='not(eq(n,28))'" -g 12 "$@"
}
film -c:v libx264 -sc_threshold 0 h264.mp4
film -c:v libx264 -sc_threshold 0 -x264-params open-gop=1 h264-open-gop.mp4
film -c:v libx265 -pix_fmt yuv420p10le -x265-params scenecut=0:info=0:log-level=none -tag:v hvc1 hevc-10-bit.mov
film -c:v libvpx-vp9 vp9.webm
film -c:v libvpx -b:v 40k -f webm - >vp8-live.webm  # as a browser records: of no stated length
film -c:v libaom-av1 -cpu-used 8 av1.webm
ffmpeg -v error -y -ss 2.5 -i h264.mp4 -c copy trimmed.mp4
ffmpeg -v error -y -i h264.mp4 -c copy -aspect 8:3 -movflags faststart wide-pixels.mp4
ffmpeg -v error -y -f lavfi -i sine=duration=0.1 sound.mp4
ffmpeg -v error -y -f lavfi -i sine=duration=0.1 sound.webm
