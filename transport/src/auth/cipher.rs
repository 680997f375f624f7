//! The implementations of the Noise protocol's primitives.
//!
//! AES-GCM comes from graviola where the processor has the instructions that it requires, and
//! otherwise from RustCrypto, which is portable and slower. The bytes on the wire are the same.

use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{BoxedCryptoResolver, CryptoResolver, DefaultResolver};
use snow::types::{Cipher, Dh, Hash, Random};

use crate::exchange::fill_randomly;

pub fn create_resolver() -> BoxedCryptoResolver {
    Box::new(Resolver)
}

struct Resolver;

impl CryptoResolver for Resolver {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        Some(Box::new(KernelRandom))
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn Dh>> {
        DefaultResolver.resolve_dh(choice)
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn Hash>> {
        DefaultResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn Cipher>> {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if *choice == CipherChoice::AESGCM && graviola::util::is_cpu_supported() {
            return Some(Box::new(accelerated::Aes256Gcm::default()));
        }
        DefaultResolver.resolve_cipher(choice)
    }
}

/// The default source calls `dlsym`. That waits for the loader's lock, which a program holds while
/// its constructors and destructors communicate.
struct KernelRandom;

impl Random for KernelRandom {
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), snow::Error> {
        fill_randomly(bytes).or(Err(snow::Error::Rng))
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod accelerated {
    use graviola::aead::AesGcm;
    use snow::types::Cipher;

    const TAG_BYTES: usize = 16;
    const NO_KEY: &str = "snow sets a key before it uses a cipher";

    #[derive(Default)]
    pub struct Aes256Gcm(Option<AesGcm>);

    /// Section 12.4 of the Noise specification: 32 zero bits, then the counter in big-endian order.
    fn encode_nonce(counter: u64) -> [u8; 12] {
        let mut nonce = [0; 12];
        nonce[4..].copy_from_slice(&counter.to_be_bytes());
        nonce
    }

    impl Cipher for Aes256Gcm {
        fn name(&self) -> &'static str {
            "AESGCM"
        }

        fn set(&mut self, key: &[u8; 32]) {
            self.0 = Some(AesGcm::new(key));
        }

        fn encrypt(&self, nonce: u64, authtext: &[u8], plaintext: &[u8], out: &mut [u8]) -> usize {
            let (text, rest) = out.split_at_mut(plaintext.len());
            let tag = rest.first_chunk_mut().expect("snow leaves room for the tag");
            text.copy_from_slice(plaintext);
            self.0.as_ref().expect(NO_KEY).encrypt(&encode_nonce(nonce), authtext, text, tag);
            plaintext.len() + TAG_BYTES
        }

        fn decrypt(
            &self,
            nonce: u64,
            authtext: &[u8],
            ciphertext: &[u8],
            out: &mut [u8],
        ) -> Result<usize, snow::Error> {
            let (ciphertext, tag) =
                ciphertext.split_last_chunk::<TAG_BYTES>().ok_or(snow::Error::Decrypt)?;
            let text = &mut out[..ciphertext.len()];
            text.copy_from_slice(ciphertext);
            // graviola zeroes `text` if the tag is wrong.
            let key = self.0.as_ref().expect(NO_KEY);
            key.decrypt(&encode_nonce(nonce), authtext, text, tag).or(Err(snow::Error::Decrypt))?;
            Ok(ciphertext.len())
        }
    }
}

#[test]
fn hosts_with_and_without_acceleration_produce_the_same_bytes() {
    let plaintext: Vec<u8> = (0..1000).map(|index| index as u8).collect();
    let resolvers = [create_resolver(), Box::new(DefaultResolver)];
    let [selected, portable] = resolvers.map(|resolver| {
        let mut cipher = resolver.resolve_cipher(&snow::params::CipherChoice::AESGCM).unwrap();
        cipher.set(&[9; 32]);
        cipher.rekey();
        let mut ciphertext = vec![0; plaintext.len() + 16];
        cipher.encrypt(0x0102_0304_0506, b"header", &plaintext, &mut ciphertext);
        ciphertext
    });
    assert_eq!(selected, portable);
}
