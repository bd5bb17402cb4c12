/* Data that is lent to asynchronous operations, and mapped for a device. */
#include "harness.h"

#define BUS_ADDRESS UINT64_C(0x7000000000)

typedef struct Packet
{
        uint32_t words[5];
} packet_t;

LMA_GC_DATA(packetTable, packet_t);

/* A device with one mapping. */
static struct Mock
{
        int status;
        uint8_t *mapped;
        lma_size_t size;
} mock;

static lma_gc_ticket_t *ticket;
static void *data;
static lma_size_t size;

static int lma_map(void *context, void *address, lma_size_t bytes,
                   uint64_t *out_device_address)
{
        CHECK(context == &mock && mock.mapped == NULL);
        *out_device_address = BUS_ADDRESS;
        if (mock.status == LMA_OK)
                mock = (struct Mock){LMA_OK, address, bytes};
        return mock.status;
}

static void lma_unmap(void *context, uint64_t device_address, lma_size_t bytes)
{
        CHECK(context == &mock && mock.mapped != NULL);
        CHECK(device_address == BUS_ADDRESS && bytes == mock.size);
        mock.mapped = NULL;
}

/* Lends 100 bytes that nothing else holds, on a heap with the device. */
static lma_gc_ref_t lma_lendBuffer(void)
{
        static const lma_gc_device_t device = {&mock, lma_map, lma_unmap};
        lma_gc_ref_t ret;

        config.device = &device;
        lma_restart();
        OK(LMA_gcNewArrayInto(thread, bytesType, 100, first));
        OK(LMA_gcTicketBegin(first, &ticket, &data, &size));
        ret = lma_get(first);
        lma_hold(first, LMA_GC_NULL_REF);
        return ret;
}

TEST(a_ticket_lends_elements_or_a_payload_or_all)
{
        const lma_gc_type_t *packetType = lma_register(packetTable());
        const void *view;

        OK(LMA_gcNewArrayInto(thread, bytesType, 100, first));
        OK(LMA_gcTicketBegin(first, &ticket, &data, &size));
        OK(LMA_gcViewElement(thread, bytesType, lma_get(first), 0, &view));
        CHECK(data == view && size == 100);
        OK(LMA_gcTicketComplete(ticket));

        OK(LMA_gcNewArrayInto(thread, bytesType, 0, first));
        OK(LMA_gcTicketBegin(first, &ticket, &data, &size));
        EQUAL(size, 0);
        OK(LMA_gcTicketComplete(ticket));

        OK(LMA_gcNewInto(thread, bodyType, first));
        OK(LMA_gcTicketBegin(first, &ticket, &data, &size));
        OK(LMA_gcViewPayload(thread, bodyType, lma_get(first), &view));
        CHECK(data == view && size == sizeof(samples_t));
        OK(LMA_gcTicketComplete(ticket));

        OK(LMA_gcNewInto(thread, packetType, first));
        OK(LMA_gcTicketBegin(first, &ticket, &data, &size));
        CHECK(data == lma_view(packetType, lma_get(first)));
        EQUAL(size, sizeof(packet_t));
        OK(LMA_gcTicketComplete(ticket));
}

TEST(data_with_slots_gets_no_ticket)
{
        OK(LMA_gcNewInto(thread, nodeType, first));
        OK(LMA_gcNewArrayInto(thread, listType, 2, second));
        OK(LMA_gcNewInto(thread, valueType, third));
        CLEARS(ticket, LMA_ENOTSUP,
               LMA_gcTicketBegin(first, &ticket, &data, &size));
        CLEARS(data, LMA_ENOTSUP,
               LMA_gcTicketBegin(second, &ticket, &data, &size));
        CLEARS(size, LMA_ENOTSUP,
               LMA_gcTicketBegin(third, &ticket, &data, &size));
        EQUAL(lma_stats().loans, 0);
}

TEST(a_cancelled_operation_keeps_its_data_until_it_completes)
{
        lma_gc_ref_t buffer = lma_lendBuffer();
        uint64_t busAddress;

        OK(LMA_gcTicketMap(ticket, &busAddress));
        CHECK(busAddress == BUS_ADDRESS && mock.mapped == data);
        OK(LMA_gcTicketPoll(ticket));
        OK(LMA_gcTicketCancel(ticket));
        OK(LMA_gcTicketCancel(ticket));
        FAILS(LMA_EINTR, LMA_gcTicketPoll(ticket));
        OK(LMA_gcSafepoint(thread));
        OK(LMA_gcCompact(thread));

        /* The device had not stopped yet. */
        memset(mock.mapped, 7, mock.size);
        EQUAL(((const uint8_t *)lma_view(bytesType,
                                         buffer))[LMA_GC_OFFSET(uint8_t, 99)],
              7);
        OK(LMA_gcTicketComplete(ticket));
        CHECK(mock.mapped == NULL);
        EQUAL(lma_survivors(), 0);
}

static atomic_bool completed;

static void *lma_transfer(void *unused)
{
        uint64_t busAddress;

        OK(LMA_gcTicketMap(ticket, &busAddress));
        while (LMA_gcTicketPoll(ticket) == LMA_OK)
        {
                memset(mock.mapped, 7, mock.size);
                sched_yield();
        }
        OK(LMA_gcTicketComplete(ticket));
        completed = true;
        return unused;
}

TEST(an_unattached_thread_completes_amid_collections)
{
        pthread_t device;

        lma_lendBuffer();
        completed = false;
        EQUAL(pthread_create(&device, NULL, lma_transfer, NULL), 0);
        for (int round = 0; round < 20; round++)
        {
                OK(LMA_gcCompact(thread));
                EQUAL(lma_stats().live_objects, 1);
        }
        OK(LMA_gcTicketCancel(ticket));
        while (!completed)
        {
                OK(LMA_gcCompact(thread));
        }
        lma_join(device);
        EQUAL(lma_survivors(), 0);
}

TEST(data_is_mapped_once_and_a_failure_is_passed_on)
{
        uint64_t busAddress;

        lma_lendBuffer();
        FAILS(LMA_EINVAL, LMA_gcTicketMap(ticket, NULL));
        mock.status = LMA_EIO;
        CLEARS(busAddress, LMA_EIO, LMA_gcTicketMap(ticket, &busAddress));
        mock.status = LMA_OK;
        OK(LMA_gcTicketMap(ticket, &busAddress));
        OK(LMA_gcTicketMap(ticket, &busAddress));
        EQUAL(busAddress, BUS_ADDRESS);
        OK(LMA_gcTicketComplete(ticket));
        CHECK(mock.mapped == NULL);
}

TEST(what_was_never_mapped_is_not_unmapped)
{
        uint64_t busAddress;

        lma_lendBuffer();
        mock.status = LMA_EIO;
        EQUAL(LMA_gcTicketMap(ticket, &busAddress), LMA_EIO);
        mock.status = LMA_OK;
        OK(LMA_gcTicketComplete(ticket));
}

TEST(mapping_needs_a_device)
{
        uint64_t busAddress;

        OK(LMA_gcNewArrayInto(thread, bytesType, 1, first));
        OK(LMA_gcTicketBegin(first, &ticket, &data, &size));
        CLEARS(busAddress, LMA_ENOTSUP, LMA_gcTicketMap(ticket, &busAddress));
        OK(LMA_gcTicketComplete(ticket));
}

TEST(a_completed_ticket_is_refused)
{
        uint64_t busAddress;

        lma_lendBuffer();
        OK(LMA_gcTicketMap(ticket, &busAddress));
        OK(LMA_gcTicketComplete(ticket));
        FAILS(LMA_EINVAL, LMA_gcTicketComplete(ticket));
        FAILS(LMA_EINVAL, LMA_gcTicketCancel(ticket));
        FAILS(LMA_EINVAL, LMA_gcTicketPoll(ticket));
        CLEARS(busAddress, LMA_EINVAL, LMA_gcTicketMap(ticket, &busAddress));
}

TEST(a_corrupt_length_lends_no_more_than_the_array_has)
{
        OK(LMA_gcNewArrayInto(thread, bytesType, 100, first));
        OK(LMA_gcNewArrayInto(thread, bytesType, 100, second));
        *(lma_size_t *)lma_edit(bytesType, lma_get(first)) = SIZE_MAX;
        OK(LMA_gcTicketBegin(first, &ticket, &data, &size));
        memset(data, 0xff, size);
        OK(LMA_gcTicketComplete(ticket));
        EQUAL(*(const lma_size_t *)lma_view(bytesType, lma_get(second)), 100);
}
