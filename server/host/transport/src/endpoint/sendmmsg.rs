//! Linux's call that sends many packets. quinn-udp does not wrap it, rustix cannot give it a source address, and nix
//! reads uninitialised memory to report its result.

#![allow(unsafe_code)]

use std::io;
use std::mem::zeroed;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::os::fd::AsRawFd;

use socket2::SockAddr;

/// One control message. Its data follows its header directly, since a header is a whole number of words.
#[repr(C)]
struct Control<T> {
    header: libc::cmsghdr,
    data: T,
}

impl<T> Control<T> {
    fn new(level: libc::c_int, kind: libc::c_int, data: T) -> Self {
        // SAFETY: A header holds only integers.
        let mut header: libc::cmsghdr = unsafe { zeroed() };
        (header.cmsg_level, header.cmsg_type) = (level, kind);
        header.cmsg_len = (size_of::<libc::cmsghdr>() + size_of::<T>()) as _;
        Self { header, data }
    }

    fn raw(&self) -> (*const libc::c_void, usize) {
        (std::ptr::from_ref(self).cast(), size_of::<Self>())
    }
}

/// Returns how many packets were sent. An error is about the first.
pub(super) fn send<'a>(
    socket: &UdpSocket,
    packets: impl Iterator<Item = (SocketAddr, &'a [u8])>,
    source: Option<IpAddr>,
) -> io::Result<usize> {
    let (v4, v6);
    let (control, control_bytes) = match source {
        None => (std::ptr::null(), 0),
        Some(IpAddr::V4(ip)) => {
            let ipi_spec_dst = libc::in_addr { s_addr: u32::from_ne_bytes(ip.octets()) };
            let info = libc::in_pktinfo { ipi_ifindex: 0, ipi_spec_dst, ipi_addr: libc::in_addr { s_addr: 0 } };
            v4 = Control::new(libc::IPPROTO_IP, libc::IP_PKTINFO, info);
            v4.raw()
        }
        Some(IpAddr::V6(ip)) => {
            let info = libc::in6_pktinfo { ipi6_ifindex: 0, ipi6_addr: libc::in6_addr { s6_addr: ip.octets() } };
            v6 = Control::new(libc::IPPROTO_IPV6, libc::IPV6_PKTINFO, info);
            v6.raw()
        }
    };
    let parts = Vec::from_iter(packets.map(|(destination, bytes)| {
        (SockAddr::from(destination), libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() })
    }));
    let mut messages = Vec::from_iter(parts.iter().map(|(destination, contents)| {
        // SAFETY: A message holds only integers and pointers that may be null.
        let mut message: libc::mmsghdr = unsafe { zeroed() };
        let header = &mut message.msg_hdr;
        (header.msg_name, header.msg_namelen) = (destination.as_ptr().cast_mut().cast(), destination.len());
        (header.msg_iov, header.msg_iovlen) = (std::ptr::from_ref(contents).cast_mut(), 1);
        (header.msg_control, header.msg_controllen) = (control.cast_mut(), control_bytes as _);
        message
    }));
    // SAFETY: Everything that the messages point to outlives the call, which writes only to the messages themselves.
    let sent = unsafe { libc::sendmmsg(socket.as_raw_fd(), messages.as_mut_ptr(), messages.len() as _, 0) };
    usize::try_from(sent).map_err(|_| io::Error::last_os_error())
}
