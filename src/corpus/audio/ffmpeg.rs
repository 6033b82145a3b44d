//! Recordings that no decoder here reads, through the FFmpeg program if it is installed.

use std::ffi::OsString;
use std::fs::File;
use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use super::decoder::{Decoder, Timing, damaged};
use super::pcm;

/// How the message ends for a recording that FFmpeg might read.
const ABSENT: &str = "; install FFmpeg, which sonolex then uses, or convert the file on another \
                      machine with `ffmpeg -i FILE NEW.wav`";
const BLOCK_FRAMES: u64 = 1 << 13;
/// FFmpeg's output is a Sun AU stream, whose header is six numbers and a comment.
const HEADER_BYTES: u32 = 24;

/// Whether a recording whose fault had this `detail` lacked only FFmpeg, which is there now.
pub fn has_arrived_for(detail: &str) -> bool {
    static IS_INSTALLED: LazyLock<bool> =
        LazyLock::new(|| Command::new("ffmpeg").arg("-version").output().is_ok());
    detail.ends_with(ABSENT) && *IS_INSTALLED
}

pub struct Ffmpeg {
    child: Child,
    samples: ChildStdout,
    /// A file, since a pipe that nobody reads would stall the program.
    messages: File,
    format: (u32, usize),
    position: u64,
    block: Vec<u8>,
}

impl Ffmpeg {
    /// Opens a recording that was refused here for the reason `why`.
    pub fn open(path: &Path, why: &io::Error) -> io::Result<Self> {
        let failure = |sequel: &str| io::Error::new(why.kind(), format!("{why}{sequel}"));
        let mut input = OsString::from("file:");
        input.push(path);
        let messages = tempfile::tempfile()?;
        let mut command = Command::new("ffmpeg");
        // A recording may be a playlist in disguise, which must not lead to the network.
        command.args(["-nostdin", "-v", "error", "-protocol_whitelist", "file"]);
        command.arg("-i").arg(input).args(["-vn", "-sn", "-dn"]);
        command.args(["-c:a", "pcm_f32be", "-f", "au", "pipe:1"]);
        command.stdin(Stdio::null()).stdout(Stdio::piped());
        let mut child = match command.stderr(messages.try_clone()?).spawn() {
            // A folder on the `PATH` that is closed to the user hides that nothing was found.
            Err(error) if matches!(error.kind(), NotFound | PermissionDenied) => {
                return Err(failure(ABSENT));
            }
            child => child?,
        };
        let mut opened = Self {
            samples: child.stdout.take().expect("the output is piped"),
            child,
            messages,
            format: (0, 0),
            position: 0,
            block: Vec::new(),
        };
        let mut header = [0; HEADER_BYTES as usize];
        if opened.samples.read_exact(&mut header).is_err() {
            let complaint = opened.complaint()?.unwrap_or_default();
            return Err(failure(&format!(", and FFmpeg fails too ({complaint})")));
        }
        let field = |index: usize| u32::from_be_bytes(header.as_chunks().0[index]);
        opened.format = (field(4), field(5) as usize);
        opened.discard(field(1).saturating_sub(HEADER_BYTES).into())?;
        Ok(opened)
    }

    fn frame_bytes(&self) -> u64 {
        (self.format.1 * size_of::<f32>()).max(1) as u64
    }

    fn discard(&mut self, bytes: u64) -> io::Result<u64> {
        io::copy(&mut self.samples.by_ref().take(bytes), &mut io::sink())
    }

    /// Waits for the program to end, and gives its last words if it has failed.
    fn complaint(&mut self) -> io::Result<Option<String>> {
        let status = self.child.wait()?;
        if status.success() {
            return Ok(None);
        } else if status.code().is_none() {
            // A signal says nothing about the recording, which a later run must try again.
            let problem = format!("FFmpeg was stopped ({status})");
            return Err(io::Error::new(io::ErrorKind::Interrupted, problem));
        }
        self.messages.rewind()?;
        let lines = BufReader::new(&self.messages).split(b'\n');
        let last = lines.map_while(Result::ok).last().unwrap_or_default();
        let last = String::from_utf8_lossy(&last);
        // What comes before the colon is a path or an address in memory.
        let cause = last.rsplit(": ").next().unwrap_or_default();
        Ok(Some(cause.trim().into()))
    }
}

impl Decoder for Ffmpeg {
    fn format(&self) -> (u32, usize) {
        self.format
    }

    fn next(&mut self, planes: &mut Vec<Vec<f32>>) -> io::Result<Option<u64>> {
        let frame_bytes = self.frame_bytes();
        self.block.clear();
        let mut rest = self.samples.by_ref().take(BLOCK_FRAMES * frame_bytes);
        let frames = rest.read_to_end(&mut self.block)? as u64 / frame_bytes;
        if frames == 0 {
            return self.complaint()?.map_or(Ok(None), |why| Err(damaged(why)));
        }
        planes.resize(self.format.1, Vec::new());
        let whole = &self.block[..(frames * frame_bytes) as usize];
        pcm::unpack(whole, planes, f32::from_be_bytes);
        self.position += frames;
        Ok(Some(self.position - frames))
    }

    fn timing(&self) -> Timing {
        Timing::Padded
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A decoder that hands over to FFmpeg where a stream goes on in a way that it does not read, as
/// files do that were joined end to end.
pub struct Relay {
    path: PathBuf,
    decoder: Box<dyn Decoder>,
    position: u64,
}

impl Relay {
    pub fn new(path: &Path, decoder: Box<dyn Decoder>) -> Self {
        Self {
            path: path.into(),
            decoder,
            position: 0,
        }
    }

    fn hand_over(&mut self, why: io::Error) -> io::Result<()> {
        if why.kind() != io::ErrorKind::Unsupported {
            return Err(why);
        }
        let mut ffmpeg = Ffmpeg::open(&self.path, &why)?;
        if ffmpeg.format != self.format() {
            return Err(why);
        }
        let frame_bytes = ffmpeg.frame_bytes();
        ffmpeg.position = ffmpeg.discard(self.position.saturating_mul(frame_bytes))? / frame_bytes;
        self.decoder = Box::new(ffmpeg);
        Ok(())
    }
}

impl Decoder for Relay {
    fn format(&self) -> (u32, usize) {
        self.decoder.format()
    }

    fn next(&mut self, planes: &mut Vec<Vec<f32>>) -> io::Result<Option<u64>> {
        let first = self.decoder.next(planes).or_else(|why| {
            self.hand_over(why)?;
            self.decoder.next(planes)
        })?;
        if let Some(first) = first {
            self.position = first + planes[0].len() as u64;
        }
        Ok(first)
    }

    fn can_skip(&self) -> bool {
        self.decoder.can_skip()
    }

    fn skip_to(&mut self, frame: u64) -> io::Result<()> {
        self.decoder.skip_to(frame)
    }

    fn frames(&mut self) -> io::Result<u64> {
        self.decoder.frames().or_else(|why| {
            self.hand_over(why)?;
            self.decoder.frames()
        })
    }

    fn timing(&self) -> Timing {
        self.decoder.timing()
    }
}
